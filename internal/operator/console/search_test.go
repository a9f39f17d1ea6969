package console

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
)

const (
	barLink  = `<a href="([^"]*)" data-bar`
	barCount = `data-bar>\s*<title>([^<]*)`
)

// agrees checks that the total and each bar have as many decisions as their lists, down through so many levels of bars.
func (c *client) agrees(path string, levels int) (rows []string) {
	c.t.Helper()
	page := c.get(path).want(http.StatusOK)
	rows = page.find(rowID)
	page.want(http.StatusOK, fmt.Sprintf(" %d decision", len(rows)))
	if levels == 0 {
		return rows
	}
	var inBars []string
	for i, link := range page.find(barLink) {
		var allow, hold, deny int
		_, counts, _ := strings.Cut(page.find(barCount)[i], "\n")
		_, err := fmt.Sscanf(counts, "allow: %d\nhold: %d\ndeny: %d", &allow, &hold, &deny)
		must(c.t, err)
		inBar := c.agrees(link, levels-1)
		if inBars = append(inBar, inBars...); len(inBar) != allow+hold+deny {
			c.t.Errorf("a bar of %s has %q, and leads to %d decisions", path, counts, len(inBar))
		}
	}
	if !slices.Equal(inBars, rows) {
		c.t.Errorf("the bars of %s lead to %q, and its list has %q", path, inBars, rows)
	}
	return rows
}

func TestTheChartAndTheListAgreeUnderEachFilter(t *testing.T) {
	t.Parallel()
	r := newRigWith(t, "", "", `
warn contains {"rule": "mine.late", "message": "it is overdue"} if contains(input.action.params.body, "late")`)
	start := time.Now().Add(40 * 24 * time.Hour).Truncate(time.Hour)
	at := func(minutes int) time.Time { return start.Add(time.Duration(minutes) * time.Minute) }
	submit := func(minutes int, agent, body string) string {
		r.ahead.Store(int64(time.Until(at(minutes).Add(time.Second))))
		return r.submitAs(agent, engine.Guarded, body).ID
	}
	old := submit(-39*24*60, "default", "an old note")
	late := submit(5, "default", `a late "Über" note`)
	held := submit(25, "other", "a late refund")
	rude := submit(70, "default", "idiot")
	tool := r.callTool(engine.Approve, `{"to": "\u00c4nne", "sum": 4711}`).ID
	c := r.signIn("first")
	span := func(from, to int) string {
		return "from=" + at(from).Format(fieldTime) + "&to=" + at(to).Format(fieldTime)
	}
	for query, want := range map[string][]string{
		"":                                  {tool, rude, held, late},
		"period=all":                        {tool, rude, held, late, old},
		span(5, 25):                         {late},
		span(6, 71):                         {tool, rude, held},
		span(-90, 70) + "&verdict=hold":     {held},
		"to=" + at(5).Format(fieldTime):     {old},
		"from=" + at(900).Format(fieldTime): nil,
		"from=1971-01-01&to=9999-01-01":     {tool, rude, held, late, old},
		"rule=watch:mine.late":              {held, late},
		"rule=mine.late":                    nil,
		"text=note+%22%C3%BCBER%22":         {late},
		"text=note&period=all":              {rude, held, late, old}, // each went to /notes
		"text=overdue&" + span(20, 60):      {held},
		"text=late&agent=default":           {late},
		"text=bank__pay+%C3%A4nne+4711":     {tool},
		"text=" + rude:                      {rude},
		"text=effect":                       nil, // a name in what policy saw
		"run=/conversation/one":             {tool},
		"run=/standing&rule=mine.money":     {held},
		"run=/standing&text=%25":            nil,
	} {
		if got := c.agrees("/record?"+query, 1); !slices.Equal(got, want) {
			t.Errorf("%s shows %q, want %q", query, got, want)
		}
	}
	c.agrees("/record?period=month", 3)
	c.get("/record").want(http.StatusOK, "fire most", "mine.late (warning) 2", "4 decisions", "mine.late (warning)")
	c.get("/record?"+span(6, 70)).want(http.StatusOK, "fire most", "mine.late (warning) 1", "1 decision").
		lacks("<code>mine.rude")
	c.get("/record?text="+url.QueryEscape(markup[:90])).want(http.StatusOK, "No decision matches").lacks("<script>doc")
}

func TestASearchSaysHowFarItHasLookedAndGoesOnFromThere(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.grow(2500, r.submit(engine.Guarded, "a needle"))
	c := r.signIn("first")
	first := c.get("/record?text=needle&period=all").want(http.StatusOK, "read 2000 decisions, back to", "2000 decisions")
	further := c.get(first.find(`href="([^"]*)">Search further back`)[0]).want(http.StatusOK, "no older one is left")
	if rest, _ := strconv.Atoi(further.find(`<h2>(\d+) decision`)[0]); rest != 501 {
		t.Errorf("it then finds %d, want 501", rest)
	}
}
