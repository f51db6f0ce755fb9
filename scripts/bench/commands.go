package main

import (
	"strings"
	"time"
)

// belayCommand is a command whose output must contain want.
func (s *site) belayCommand(want string, args ...string) *contender {
	return &contender{
		name: "`belay " + strings.ReplaceAll(strings.Join(args, " "), s.root+"/", "") + "`", site: s,
		work: s.does(append([]string{s.belay}, args...)...), check: s.printed(want),
	}
}

func benchStartup(l *lab) error {
	archive, err := l.archive()
	if err != nil {
		return err
	}
	s := archive.site
	version, status := s.belayCommand("belay", "version"), s.belayCommand("finalized", "status")
	status.name += ", " + archive.name
	validations := field{
		s.belayCommand("is valid", "workflow", "validate", "bug-sweep"),
		s.belayCommand("is valid", "workflow", "validate", s.path(workflowFile)),
	}
	peers, err := l.enter("startup", tinyFiles, solve, l.cewpStatus(), l.workflowsValidate())
	if err != nil {
		return err
	}
	own := append(field{version, status}, validations...)
	err = inOrder(s.writeWorkflow(64), own.each((*contender).untimed), peers.each((*contender).untimed), append(own, peers...).race(l.roundsOr(15)))
	if err != nil {
		return err
	}
	l.section("Start-up (`startup`)", "Whole commands, from start to exit. %s declares 64 agents.", workflowFile)
	l.results(append(own, peers...))
	for _, c := range own[1:] {
		l.atMost(c.name+": time beside "+version.name, c.over(version), 3, "x")
	}
	l.faster(status.name, status, peers[0], 8)
	return nil
}

const receiptFile = "receipt.json"

func benchReceipt(l *lab) error {
	plan, err := l.plan(l.size(200))
	if err != nil {
		return err
	}
	s := plan.site
	status, err := s.status()
	if err != nil {
		return err
	}
	verify := s.belayCommand("is verified", "verify", s.path(receiptFile), "--commit", status.Branch)
	verify.name = "`belay verify FILE --commit BRANCH`"
	f := field{
		s.belayCommand(status.ID, "receipt"),
		s.belayCommand("payload", "receipt", "--format", "dsse"),
		s.belayCommand(status.ID, "receipt", "--format", "html"),
		verify,
	}
	if err := inOrder(s.saveReceipt, f.race(l.roundsOr(5))); err != nil {
		return err
	}
	l.section("Receipts (`receipt`)", "Of a finalized run of %s.", plan.name)
	l.results(f)
	for _, c := range f {
		l.target(plan.name+": "+c.name, "under 1 s", duration(c.median()), c.median() < time.Second)
	}
	return nil
}

func (s *site) saveReceipt() error { return s.run(s.belay, "receipt", "-o", s.path(receiptFile)) }
