// Package doctor finds out why a gateway does not work, and says what to do about it.
//
// It repairs nothing, and makes no home or database. Its only change is the test card.
package doctor

import (
	"fmt"

	"github.com/gateway/gateway/internal/mask"
)

// Status is how a check went.
type Status string

// The statuses. Only Failed means that something does not work.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Check is one finding.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	// Fix says what to do about a warning or a failure.
	Fix string `json:"fix,omitempty"`
}

// Report collects findings.
type Report struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`

	onCheck func(Check)
}

// NewReport returns a report that passes each finding to onCheck as it is made.
func NewReport(onCheck func(Check)) *Report { return &Report{OK: true, onCheck: onCheck} }

// Add notes a finding.
func (r *Report) Add(name string, status Status, detail, fix string) {
	check := Check{Name: name, Status: status, Detail: mask.Text(detail), Fix: fix}
	r.OK = r.OK && status != Failed
	r.Checks = append(r.Checks, check)
	r.onCheck(check)
}

// Fail notes that something does not work.
func (r *Report) Fail(name, detail, fix string) { r.Add(name, Failed, detail, fix) }

// Pass notes that something is as it should be.
func (r *Report) Pass(name, format string, args ...any) {
	r.Add(name, OK, fmt.Sprintf(format, args...), "")
}
