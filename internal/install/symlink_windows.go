package install

import "errors"

// replaceSymlink is never needed on Windows, where install.sh does not run.
func replaceSymlink(_, _ string) error { return errors.ErrUnsupported }
