package exec

import osexec "os/exec"

func runAndReap(cmd *osexec.Cmd) error { return cmd.Run() }
