package executor

import (
	"fmt"
	"path/filepath"
	"strings"
)

// cmdSyntax is what cmd.exe may act on in a batch file's command line, in quotes or out of them.
const cmdSyntax = "\"%!^&|<>\r\n"

// CheckBatchFile refuses a call that Windows would not run as it is written. Windows hands a .bat or .cmd
// file's command line to cmd.exe, where an argument could expand a variable or start another program.
func CheckBatchFile(path string, argv []string) error {
	name := strings.TrimRight(strings.ToLower(path), ". ") // Windows ignores these at the end of a name
	if ext := filepath.Ext(name); ext != ".bat" && ext != ".cmd" {
		return nil
	}
	for _, arg := range argv {
		if i := strings.IndexAny(arg, cmdSyntax); i >= 0 {
			return fmt.Errorf("%s is a batch file, so cmd.exe would act on the %q in its arguments, "+
				"and it would not run as shown; call the program that it wraps", path, arg[i])
		}
	}
	return nil
}
