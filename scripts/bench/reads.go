package main

import (
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/run"
)

func benchReads(l *lab) error {
	head, made := []string{"Command"}, []string{"The run that made the input"}
	var columns []field
	for _, input := range []func() (*contender, error){
		func() (*contender, error) { return l.repository(tinyFiles) },
		func() (*contender, error) { return l.repository(l.size(100_000)) },
		l.archive,
		func() (*contender, error) { return l.plan(l.size(200)) },
		func() (*contender, error) { return l.crowd(l.size(2000)) },
		l.noisy,
	} {
		c, err := input()
		if err != nil {
			return err
		}
		column, err := c.site.timeReads()
		if err != nil {
			return err
		}
		head, made, columns = append(head, c.name), append(made, duration(c.median())), append(columns, column)
	}
	l.section("Reading large inputs (`reads`)", "Medians of %d rounds, on each input's latest run. A command that does not apply has no figure.", l.roundsOr(3))
	l.table(head, append(medians(columns), made)...)
	return nil
}

// timeReads gives every read command and tool, with times for those that apply to the latest run.
func (s *site) timeReads() (reads field, err error) {
	status, err := s.status()
	if err != nil {
		return nil, err
	}
	err = s.serve(func(session *sdk.ClientSession) error {
		common, ofPlans, ofWorkflows := s.reads(session, status)
		reads = slices.Concat(common, ofPlans, ofWorkflows)
		apply := ofWorkflows
		if status.Workflow == "" {
			apply = ofPlans
		}
		return inOrder(s.saveReceipt, s.settle, slices.Concat(common, apply).race(s.roundsOr(3)))
	})
	return reads, err
}

func (s *site) reads(session *sdk.ClientSession, status run.Status) (common, ofPlans, ofWorkflows field) {
	id, agent := status.ID, status.Agents[0].ID
	oneAgent := s.belayCommand(agent, "logs", "--agent", agent)
	oneAgent.name = "`belay logs --agent ID`"
	common = field{
		s.belayCommand(id, "status"),
		s.belayCommand(id, "status", "--json"),
		s.belayCommand(id, "runs"),
		s.belayCommand("approved", "history"),
		s.belayCommand(id, "watch", "--json"),
		s.belayCommand(agent, "logs"),
		oneAgent,
		s.belayCommand(id, "plan", "show"),
		s.belayCommand(id, "explain"),
		s.belayCommand(id, "receipt"),
		s.belayCommand(id, "receipt", "--format", "html"),
		s.belayCommand("verified", "doctor"),
		s.belayCommand("bug-sweep", "workflow", "list"),
		s.tool(session, id, "belay_status", toolArgs{}),
		s.tool(session, id, "belay_runs", toolArgs{}),
		s.tool(session, id, "belay_receipt", toolArgs{}),
		s.tool(session, "approved", "belay_show", toolArgs{Part: "history"}),
		s.tool(session, agent, "belay_show", toolArgs{Part: "logs"}),
		s.tool(session, "cursor", "workflow_events", toolArgs{}),
		s.tool(session, agent, "workflow_agent_detail", toolArgs{Agent: agent}),
		s.tool(session, "bug-sweep", "workflow_list", toolArgs{}),
	}
	ofPlans = field{
		s.belayCommand("is verified", "verify", s.path(receiptFile)),
		s.belayCommand("+good", "diff"),
		s.tool(session, "+good", "belay_show", toolArgs{Part: "diff"}),
	}
	ofWorkflows = field{s.belayCommand("answer-0", "workflow", "report"), s.tool(session, "answer-0", "belay_show", toolArgs{Part: "result"})}
	return common, ofPlans, ofWorkflows
}
