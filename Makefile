# A contributor's loop. quick and lint need neither root nor ../shared; docs/development.md has the rest.
.PHONY: quick lint ci

# The deciding path, the ledger and the default rules.
quick:
	go build ./...
	go test -skip 'ItsModel|EachPoint' ./engine ./engine/action ./engine/ledger ./policies

lint:
	.ci/run lint

ci:
	.ci/run
