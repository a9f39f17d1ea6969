# A contributor's loop. quick and lint need neither root nor ../shared; docs/architecture.md has the rest.
.PHONY: quick docs lint ci

# The deciding path, the ledger and the default rules.
quick:
	go build ./...
	go test -skip 'ItsModel|EachPoint' ./engine ./engine/action ./engine/ledger ./policies

# Writes docs/reference from the commands' help, the schemas and the rules' METADATA.
docs:
	go test -count=1 -run TestTheReferenceIsWhatTheCodeSays ./cmd/writ -update

lint:
	.ci/run lint

ci:
	.ci/run
