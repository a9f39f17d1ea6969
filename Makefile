# A contributor's loop. quick and lint need neither root nor ../shared; docs/architecture.md has the rest.
.PHONY: quick docs snapshot lint ci

# The deciding path, the ledger and the default rules.
quick:
	go build ./...
	go test -skip 'ItsModel|EachPoint' ./engine ./engine/action ./engine/ledger ./policies

# Writes docs/reference from the commands' help, the schemas and the rules' METADATA.
docs:
	go test -count=1 -run TestTheReferenceIsWhatTheCodeSays ./cmd/writ -update

# Builds the archives and packages into dist/. In a checkout without a remote, GoReleaser would forget the commit.
snapshot:
	GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=remote.origin.url GIT_CONFIG_VALUE_0=. \
		goreleaser release --snapshot --clean $(GORELEASER_FLAGS)

lint:
	.ci/run lint

ci:
	.ci/run
