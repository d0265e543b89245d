export CGO_ENABLED := 0

.PHONY: build tools test lint bench dist playground schema

build:
	go build -trimpath -o bin/crosscheck ./cmd/crosscheck

tools:
	@scripts/install-tools

test: tools
	@scripts/run-tests

lint:
	@scripts/install-tools golangci-lint
	@unformatted=$$(gofmt -l *.go cmd deploy internal rules scripts); test -z "$$unformatted" || { echo "gofmt would change:" $$unformatted; exit 1; }
	go vet -trimpath ./...
	PATH="$(CURDIR)/.tools/golangci-lint/bin:$$PATH" GOFLAGS="$$(go env GOFLAGS) -trimpath" golangci-lint run ./...

bench: tools
	go test -trimpath -p 1 -run '^$$' -bench . -timeout 60m ./...

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

dist:
	scripts/dist $(PLATFORMS)

PORT ?= 3000

playground: build
	@scripts/install-tools gitea
	PATH="$$PATH:$(CURDIR)/.tools/gitea/bin" go run -trimpath ./scripts/playground -port $(PORT) -crosscheck bin/crosscheck

schema: build
	bin/crosscheck schema >docs/crosscheck.schema.json
