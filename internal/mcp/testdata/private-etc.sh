# Replaces /etc, for this mount namespace alone, with one in memory that has room for Codex's system-wide file.
etc=$(mktemp -d)
mount -t tmpfs tmpfs "$etc"
for name in passwd group hosts ld.so.cache alternatives; do
	if [ -e "/etc/$name" ]; then cp -RP "/etc/$name" "$etc"; fi
done
mkdir "$etc/codex"
printf '[marketplaces]\nrestrict_to_allowed_sources = true\n' >"$etc/codex/requirements.toml"
mount --bind "$etc" /etc
umount "$etc"
rmdir "$etc"
