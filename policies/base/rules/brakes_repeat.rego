# A key makes a write safe to propose again. Without one, the same bytes after an unknown outcome may be a second copy.
package writ.rules.brakes

import data.writ.lib

# METADATA
# title: brakes.repeat
# description: |
#   Holds a write that has the same bytes as an earlier write with an unknown outcome, unless both have a key. That
#   lasts until you `writ mark` the earlier one, and for a day more if it happened.
hold contains {
	"rule": "brakes.repeat",
	"message": sprintf("the same write %s in decision %s", [_earlier, id]),
	"hint": "approve it to make it once more; if the earlier one did not happen, `writ mark ID --not-happened` says so",
	"scope": null,
} if {
	id := input.unknown_write.id
	not lib.operator
}

_earlier := "may have been made already" if {
	not input.unknown_write.marked_happened_at
} else := "was made already" if {
	lib.now - time.parse_rfc3339_ns(input.unknown_write.marked_happened_at) < time.parse_duration_ns("24h")
}
