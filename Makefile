CODEX_VERSION := 0.177.4
LINT_VERSION  := 2.15.0
OPENCODE_VERSION := 1.19.5
MCP_CLIENT_VERSION := 2.6.0
GIT_VERSIONS := 2.54 2.56
GITEA_VERSION := 1.25.5
ACTIONLINT_VERSION := 1.7.12

TOOLS := $(CURDIR)/.tools
LINT  := $(TOOLS)/bin/golangci-lint

export CGO_ENABLED := 0

.PHONY: build test race soak demo docs bench lint lint-action cross dist codex opencode mcp-client new-gits gitea runner-modules linter actionlint

build:
	go build -o bin/belay ./cmd/belay

test: codex opencode mcp-client new-gits gitea runner-modules
	go test $(TESTFLAGS) ./...
	$(MAKE) -C runner test

# The race detector needs a C compiler.
race: codex
	CGO_ENABLED=1 go test -race -count=1 ./internal/engine ./internal/driver
	CGO_ENABLED=1 go test -race -count=1 ./e2e -run 'TestScripts/^(gate_basic|control_live|plan_landing|workflow_control|engine_faults)$$'

# make soak SEED=7
soak: codex
	go test ./e2e -run TestKills -count=1 -timeout 60m -v -kills 300 $(if $(SEED),-seed $(SEED))

demo: build
	bin/belay demo

# Recording the demo needs tmux. A step that fails leaves its old file in place.
docs: build codex
	go run ./scripts/reference >bin/commands.md
	mv bin/commands.md docs/commands.md
	scripts/record-demo.sh >bin/demo.svg
	mv bin/demo.svg docs/images/demo.svg

# make bench ONLY=change,agents CEWP=DIR WORKFLOWS=DIR; docs/benchmarks.md has the rest.
bench: build codex gitea
	@go run ./scripts/bench -only "$(ONLY)" -cewp "$(CEWP)" -workflows "$(WORKFLOWS)" $(BENCHFLAGS)

lint: linter lint-action
	"$(LINT)" run --allow-serial-runners ./...
	$(MAKE) -C runner lint

# actionlint reads an action only through a workflow that uses it by path, in a repository that has .github/workflows.
lint-action: actionlint
	@dir=$$(mktemp -d) && trap 'rm -rf "$$dir"' EXIT && mkdir -p "$$dir/.git" "$$dir/.github/workflows" "$$dir/.belay-action" && \
		cp examples/github/receipt.yml "$$dir/.github/workflows" && cp action.yml "$$dir/.belay-action" && \
		cd "$$dir" && "$(TOOLS)/bin/actionlint"

cross:
	for system in linux darwin windows; do GOOS=$$system go build ./... || exit 1; done
	$(MAKE) -C runner cross

# make dist VERSION=1.2.3 TARGET=linux/amd64
dist:
	go run ./scripts/dist $(if $(VERSION),-version $(VERSION)) $(if $(TARGET),-target $(TARGET))

# The tests drive the real Codex, at this version, against a scripted model.
codex:
	@grep -qsF '"version": "$(CODEX_VERSION)"' "$(TOOLS)/node_modules/@openai/codex/package.json" || \
		npm install --prefix "$(TOOLS)" --no-save --no-package-lock --no-audit --no-fund @openai/codex@$(CODEX_VERSION)

# The tests of the Agent Client Protocol drive the real OpenCode.
opencode:
	@grep -qsF '"version": "$(OPENCODE_VERSION)"' "$(TOOLS)/opencode/node_modules/opencode-ai/package.json" || \
		npm install --prefix "$(TOOLS)/opencode" --no-save --no-package-lock --no-audit --no-fund opencode-ai@$(OPENCODE_VERSION)

# The tests of belay mcp use the official TypeScript client.
mcp-client:
	@grep -qsF '"version": "$(MCP_CLIENT_VERSION)"' "$(TOOLS)/mcp/node_modules/@modelcontextprotocol/client/package.json" || \
		npm install --prefix "$(TOOLS)/mcp" --no-save --no-package-lock --no-audit --no-fund @modelcontextprotocol/client@$(MCP_CLIENT_VERSION)

# The test of hooks uses the first Git whose settings can define one, and a later one.
new-gits:
	@for version in $(GIT_VERSIONS); do \
		[ ! -x "$(TOOLS)/git-$$version/bin/git" ] || continue; \
		command -v micromamba >/dev/null || { echo "The test of git's hooks needs Git $$version. Install micromamba, and run: make new-gits" >&2; continue; }; \
		micromamba create -q -y -p "$(TOOLS)/git-$$version" -c conda-forge "git=$$version" || exit 1; \
	done

# The tests of pull requests run the real Gitea on loopback.
gitea:
	@[ ! -x "$(TOOLS)/gitea-$(GITEA_VERSION)/bin/gitea" ] || exit 0; \
	command -v micromamba >/dev/null || { echo "The tests of pull requests need Gitea. Install micromamba, and run: make gitea" >&2; exit 0; }; \
	micromamba create -q -y -p "$(TOOLS)/gitea-$(GITEA_VERSION)" -c conda-forge "gitea=$(GITEA_VERSION)"

# The test of install.sh builds belay-runner with no network.
runner-modules:
	@go -C runner mod download

linter:
	@[ "$$("$(LINT)" version --short 2>/dev/null)" = $(LINT_VERSION) ] || \
		GOBIN="$(TOOLS)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)

actionlint:
	@"$(TOOLS)/bin/actionlint" -version 2>/dev/null | grep -qxF v$(ACTIONLINT_VERSION) || \
		GOBIN="$(TOOLS)/bin" go install github.com/rhysd/actionlint/cmd/actionlint@v$(ACTIONLINT_VERSION)
