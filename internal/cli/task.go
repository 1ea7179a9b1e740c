package cli

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/client"
)

func (a *app) taskCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "task",
		Short: "Run work that a person can steer and stop by replying",
		Example: `  id=$(gateway task start "Migrate the database")
  gateway task update "$id" "Copied 3 of 7 tables"
  gateway task inbox "$id"
  gateway task finish "$id" --summary "All 7 tables are copied"`,
		Args: none,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.listTasks(cmd.Context(), false) },
	}
	// A Markdown list starts with a dash.
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if strings.HasPrefix(err.Error(), "unknown shorthand flag") {
			return usage(cmd, "%v; put -- before a text that starts with a dash", err)
		}
		return usage(cmd, "%v", err)
	})
	cmd.AddCommand(a.startTaskCommand(), a.inboxCommand(), a.updateTaskCommand(), a.finishTaskCommand(),
		a.sendCommand(), a.listTasksCommand(), a.stopTaskCommand())
	return cmd
}

// taskAnd accepts a task's id, followed by exactly the named arguments.
func taskAnd(names ...string) cobra.PositionalArgs {
	names = append([]string{"ID"}, names...)
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return usage(cmd, "%s is missing", names[len(args)])
		case len(args) > len(names):
			return usage(cmd, "got %d arguments, but takes %s; put quotes around text with spaces",
				len(args), strings.Join(names, " and "))
		case taskID(args) == "":
			return usage(cmd, "ID is empty")
		}
		return nil
	}
}

func taskID(args []string) string { return strings.TrimSpace(args[0]) }

// changeTask makes a call that is safe to repeat, and prints the task as it is then.
func (a *app) changeTask(
	cmd *cobra.Command, describe func(client.Task) string,
	call func(context.Context, *client.Client) (client.Task, error),
) error {
	c, err := a.connect()
	if err != nil {
		return err
	}
	t, err := retry(cmd.Context(), firstCall, func(ctx context.Context) (client.Task, error) { return call(ctx, c) })
	if err != nil {
		return err
	}
	return a.print(t, describe(t))
}

func taskStatus(t client.Task) string {
	switch t.State {
	case client.TaskCancelling:
		return "The task was told to stop, and its agent has yet to confirm."
	case client.TaskCancelled:
		return "The task was stopped."
	case client.TaskFinished:
		return "The task has finished."
	}
	return "The task is " + string(t.State) + "."
}

func (a *app) startTaskCommand() *cobra.Command {
	var (
		spec client.NewTask
		key  string
	)
	cmd := &cobra.Command{
		Use:   "start TITLE",
		Short: "Start a task, and print its id",
		Long:  "Start a task, and print its id. Its status card goes to the agent's owner, or to the room.",
		Example: `  id=$(gateway task start "Migrate the database")
  gateway task start "Copy the orders table" --parent "$id"
  gateway task start "Nightly build" --room ops --key "nightly-$(date +%F)"`,
		Args:    one("TITLE"),
		PreRunE: notEmpty("parent", "room", "mode", "key"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkKey(cmd, key); err != nil {
				return err
			}
			spec.Title, key = args[0], keyOrRandom(key)
			id := func(t client.Task) string { return t.ID }
			return a.changeTask(cmd, id, func(ctx context.Context, c *client.Client) (client.Task, error) {
				return c.StartTask(ctx, spec, key)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&spec.ParentID, "parent", "", "the `id` of the task on whose card this one shows")
	flags.StringVar(&spec.Room, "room", "",
		"the `name` of a project room (default: the private chats of the agent's owner)")
	flags.StringVar(&spec.Mode, "mode", "", "the `mode`: work or planning (default: the parent's, or work)")
	flags.StringVar(&key, "key", "", "starting again with this `key` gives the same task")
	return cmd
}

func (a *app) updateTaskCommand() *cobra.Command {
	var update client.NewUpdate
	cmd := &cobra.Command{
		Use:   "update ID TEXT",
		Short: "Report a task's progress",
		Long: `Report a task's progress, in Markdown. With - as TEXT, it is read from stdin.
One short line changes the task's card. Anything longer is also posted whole.`,
		Example: `  gateway task update "$id" "Copied 3 of 7 tables"
  gateway task update "$id" "The copy has stalled" --post
  gateway task update "$id" - < report.md`,
		Args: taskAnd("TEXT"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if update.Text, err = a.textOrStdin(cmd.Context(), args[1]); err != nil {
				return err
			}
			key := rand.Text()
			describe := func(t client.Task) string { return "Updated. " + taskStatus(t) }
			return a.changeTask(cmd, describe, func(ctx context.Context, c *client.Client) (client.Task, error) {
				return c.UpdateTask(ctx, taskID(args), update, key)
			})
		},
	}
	cmd.Flags().BoolVar(&update.Post, "post", false, "post even a short line, so that the person is notified")
	return cmd
}

func (a *app) finishTaskCommand() *cobra.Command {
	var finish client.Finish
	cmd := &cobra.Command{
		Use:   "finish ID",
		Short: "End a task, unless a person's message is unread",
		Long: `End a task and its children. For a task that a person has stopped, this confirms the stop.

Exit status: 0 ended, 1 a person's message is unread, 2 usage or gateway error.`,
		Example: `  gateway task finish "$id" --summary "All 7 tables are copied"
  until gateway task finish "$id"; do gateway task inbox "$id" --wait 1m || break; done`,
		Args: taskAnd(),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if finish.Summary, err = a.textOrStdin(cmd.Context(), finish.Summary); err != nil {
				return err
			}
			return a.changeTask(cmd, taskStatus, func(ctx context.Context, c *client.Client) (client.Task, error) {
				return c.FinishTask(ctx, taskID(args), finish)
			})
		},
	}
	cmd.Flags().StringVar(&finish.Summary, "summary", "", "a last update, as Markdown `text`; - reads it from stdin")
	cmd.Flags().BoolVar(&finish.Force, "force", false,
		"finish past unread messages, whose senders are told that they were never read")
	return cmd
}

func (a *app) stopTaskCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stop ID",
		Short: "Stop a task, and withdraw its pending requests",
		Long: `Stop a task and its children, and withdraw their pending requests. With its own agent's
token the task ends at once. With a person's, it is stopping until its agent confirms.`,
		Example: `  gateway task stop "$id"`,
		Args:    taskAnd(),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.changeTask(cmd, taskStatus, func(ctx context.Context, c *client.Client) (client.Task, error) {
				return c.CancelTask(ctx, taskID(args))
			})
		},
	}
}

func (a *app) listTasksCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the tasks that have not ended",
		Long: "List the tasks that have not ended, oldest first. An agent's token sees that\n" +
			"agent's, and a person's token those that the person can steer.",
		Example: `  gateway task list
  gateway task list --all --json | jq -r '.items[].id'`,
		Args: none,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.listTasks(cmd.Context(), all) },
	}
	cmd.Flags().BoolVar(&all, "all", false, "include those that have ended")
	return cmd
}

func (a *app) listTasks(ctx context.Context, all bool) error {
	c, err := a.connect()
	if err != nil {
		return err
	}
	states := []client.TaskState{client.TaskActive, client.TaskSealed, client.TaskCancelling}
	if all {
		states = []client.TaskState{""}
	}
	var tasks []client.Task
	for _, state := range states {
		found, err := allPages(ctx, func(ctx context.Context, cursor string) (client.Page[client.Task], error) {
			return c.ListTasks(ctx, state, cursor)
		})
		if err != nil {
			return err
		}
		tasks = append(tasks, found...)
	}
	slices.SortFunc(tasks, func(a, b client.Task) int { return strings.Compare(a.ID, b.ID) })
	// One whose state changed between two pages is there twice.
	tasks = slices.CompactFunc(tasks, func(a, b client.Task) bool { return a.ID == b.ID })
	return a.print(list(tasks), taskTable(tasks))
}

func taskTable(tasks []client.Task) string {
	if len(tasks) == 0 {
		return "No task is running."
	}
	rows := newTable("ID", "AGENT", "STATE", "STARTED", "TITLE")
	for _, t := range tasks {
		state := string(t.State)
		if t.Silent {
			state += " (silent)"
		}
		rows.add(t.ID, t.Agent, state, clock(t.CreatedAt), t.Title)
	}
	return rows.String()
}
