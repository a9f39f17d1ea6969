# A contributor's loop. quick and lint need neither root nor ../shared; docs/development.md has the rest.
.PHONY: quick lint ci

# The deciding path, the default rules with their Rego tests, and the loader.
quick:
	go build ./...
	go test -skip 'ItsModel|EachPoint' ./engine/... ./policies ./internal/rego/load

lint:
	.ci/run lint

ci:
	.ci/run
