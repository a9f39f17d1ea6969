package action

// The kinds that begin and end the run of a user's agent. Neither leaves this machine, and only `writ run` has them.
const (
	TaskStart = "task.start"
	TaskEnd   = "task.end"
)

// TaskStartParams are the params of [TaskStart]. Policy reads them as the run's fact "task".
type TaskStartParams struct {
	Text    string `json:"text"`
	Item    string `json:"item,omitempty"`    // the id of the item that the task is for
	Listing string `json:"listing,omitempty"` // the decision that listed the item; the run gets its marks
	Judge   bool   `json:"judge,omitempty"`   // each write needs the judge's approval
}

// TaskEndParams are the params of [TaskEnd].
type TaskEndParams struct {
	Status string `json:"status"` // done, closed or unknown
	Text   string `json:"text"`   // the model's last answer, or why the task ended without one
}
