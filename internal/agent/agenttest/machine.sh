# Replaces /etc and HOME, for this mount namespace alone, with directories in memory.
etc=$(mktemp -d)
mount -t tmpfs tmpfs "$etc"
for name in passwd group hosts ld.so.cache alternatives; do
	if [ -e "/etc/$name" ]; then cp -RP "/etc/$name" "$etc"; fi
done
mkdir "$etc/codex"
: >"$etc/codex/private"
# Without this, Codex would look for plugins on GitHub.
printf '[marketplaces]\nrestrict_to_allowed_sources = true\n' >"$etc/codex/requirements.toml"
mount --bind "$etc" /etc
umount "$etc"
rmdir "$etc"

HOME=${XDG_CACHE_HOME:-$HOME/.cache}/belay-test/home
mkdir -p "$HOME"
mount -t tmpfs tmpfs "$HOME"
unset XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME CODEX_HOME CODEX_API_KEY SSL_CERT_FILE SSL_CERT_DIR
