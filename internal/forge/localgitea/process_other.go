//go:build !linux

package localgitea

import "syscall"

func processAttributes() *syscall.SysProcAttr { return nil }

func (s *Server) leaveRoot() error { return nil }
