package writ_test

import data.writ

# A copy without edition.rego is the first edition.
test_the_edition_is_a_whole_number_after_the_first if {
	writ.edition == round(writ.edition)
	writ.edition > 1
}
