TEMPORAL_VERSION := 1.7.0

TOOLS    := $(abspath ../.tools)
TEMPORAL := $(TOOLS)/temporal-$(TEMPORAL_VERSION)

export CGO_ENABLED := 0

.PHONY: build test bench lint cross temporal

build:
	go build -o ../bin/belay-runner ./cmd/belay-runner

test: temporal
	$(MAKE) -C .. codex
	go test -parallel 3 $(TESTFLAGS) ./...

# 32 checks of 2 s, and a whole plan, on one runner and then on four.
bench: temporal
	$(MAKE) -C .. codex
	go test -tags measure ./e2e -run TestSpeedup -count=1 -v

lint:
	$(MAKE) -C .. linter
	go mod tidy -diff
	"$(TOOLS)/bin/golangci-lint" run --allow-serial-runners --build-tags measure ./...

cross:
	for system in linux darwin windows; do GOOS=$$system go build ./... || exit 1; done

# The tests run the real Temporal server, in a network of their own.
temporal:
	@[ ! -x "$(TEMPORAL)/bin/temporal" ] || exit 0; \
	command -v micromamba >/dev/null || { echo "The tests of runners need Temporal. Install micromamba, and run: make -C runner temporal" >&2; exit 1; }; \
	micromamba create -q -y -p "$(TEMPORAL)" -c conda-forge "temporalio-cli=$(TEMPORAL_VERSION)"
