package need

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"testing"
)

// GoModule returns the folder of a Go module, given as path@version, for a test that reads its files.
// It stays out of go.mod, so nothing of it can be linked. sum is its checksum, as go.sum would have it.
func GoModule(t testing.TB, module, sum string) (dir string) {
	t.Helper()
	download := exec.Command(Program(t, "go"), "mod", "download", "-json", module)
	download.Dir = t.TempDir()
	out, err := download.Output()
	if err != nil {
		Missing(t, fmt.Sprintf("cannot download %s: %v\n%s", module, err, out))
	}
	var got struct{ Dir, Sum string }
	if err := json.Unmarshal(out, &got); err != nil {
		t.Fatal(err)
	}
	if got.Sum != sum {
		t.Fatalf("%s has the checksum %s, want %s", module, got.Sum, sum)
	}
	return got.Dir
}
