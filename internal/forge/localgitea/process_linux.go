package localgitea

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Gitea refuses to run as root, which is who runs the tests in most containers.
const nobody = 65534

func processAttributes() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() == 0 {
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return attributes
}

// leaveRoot hands the data folder to the account that Gitea will run as, with a copy of the program,
// since a checkout in root's home is closed to others.
func (s *Server) leaveRoot() error {
	if os.Geteuid() != 0 {
		return nil
	}
	program, err := os.ReadFile(s.program)
	if err != nil {
		return err
	}
	s.program = filepath.Join(s.dir, "gitea")
	// A child that is forked meanwhile would hold the copy open for writing, and it could not be run.
	syscall.ForkLock.RLock()
	err = os.WriteFile(s.program, program, 0o700)
	syscall.ForkLock.RUnlock()
	if err != nil {
		return err
	}
	return filepath.WalkDir(s.dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Chown(path, nobody, nobody)
	})
}
