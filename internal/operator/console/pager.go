package console

import "strconv"

// A pager is one page of a list that shrinks as it is worked through.
type pager struct {
	Page, Length, Total int // pages count from 1
}

// pager takes the page from the address. One past the end becomes the last.
func (v *visit) pager(length, total int) pager {
	page, _ := strconv.Atoi(v.r.URL.Query().Get("page")) // anything else is the first
	return pager{max(1, min(page, (total+length-1)/length)), length, total}
}

// Skip is how many come before this page.
func (p pager) Skip() int { return (p.Page - 1) * p.Length }

// More is how many come after it.
func (p pager) More() int { return max(0, p.Total-p.Page*p.Length) }

// Previous is 0 on the first page.
func (p pager) Previous() int { return p.Page - 1 }

// Next is the page that has [pager.More].
func (p pager) Next() int { return p.Page + 1 }

// samePage is the part of an address that leads back to the page that a form was on.
func (v *visit) samePage() string {
	if page, _ := strconv.Atoi(v.r.PostForm.Get("page")); page > 1 {
		return "&page=" + strconv.Itoa(page)
	}
	return ""
}
