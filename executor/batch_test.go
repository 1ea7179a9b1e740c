package executor_test

import (
	"testing"

	"github.com/gateway/gateway/executor"
)

func TestABatchFileTakesOnlyArgumentsThatStayText(t *testing.T) {
	for _, path := range []string{`C:\node\npm.cmd`, `C:\Program Files (x86)\DEPLOY.BAT`, `C:\deploy.bat. .`} {
		for _, arg := range []string{"a&b", `a" "b`, "%PATH%", "!PATH!", "a|b", ">out", "<in", "^1.2", "a\nb"} {
			if executor.CheckBatchFile(path, []string{"run", "ok", arg}) == nil {
				t.Errorf("%s takes %q", path, arg)
			}
		}
		if err := executor.CheckBatchFile(path, []string{path, "install", "--tag=next", "two words", ""}); err != nil {
			t.Error(err)
		}
	}
	if err := executor.CheckBatchFile(`C:\my.cmd\git.exe`, []string{"git", `"a" & %b%`}); err != nil {
		t.Error(err)
	}
}
