// Worker is a pretend deployment that its owner can steer and stop from a chat.
//
// It asks two questions, works in steps, and reads its mailbox before each. It
// cannot finish past an instruction: the gateway refuses until that is read.
//
//	export GATEWAY_URL=http://127.0.0.1:8787
//	export GATEWAY_TOKEN=$(gateway token create --agent worker)
//	go run ./examples/worker
//
// While it works, reply "use staging instead" to its card, or tap Stop.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/gateway/gateway/client"
)

var errStopped = errors.New("the task was stopped")

type worker struct {
	gateway *client.Client
	task    string
	// work stands in for the real job.
	work            func()
	target, release string
}

func main() {
	step := flag.Duration("step", 20*time.Second, "how long a deployment takes; with 0, until Enter is pressed")
	flag.Parse()
	url := cmp.Or(os.Getenv("GATEWAY_URL"), "http://127.0.0.1:8787")
	w := worker{
		gateway: &client.Client{URL: url, Token: os.Getenv("GATEWAY_TOKEN")},
		work:    func() { time.Sleep(*step) },
	}
	if *step == 0 {
		w.work = func() { _, _ = fmt.Scanln() }
	}
	if err := w.run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func (w *worker) run(ctx context.Context) error {
	task, err := w.gateway.StartTask(ctx, client.NewTask{Title: "Deploy the api"}, "")
	if err != nil {
		return err
	}
	w.task = task.ID
	if err = w.ask(ctx); err == nil {
		err = w.deploy(ctx)
	}
	if err == nil {
		return nil
	}
	// This confirms a person's Stop, and after a failure keeps the card from saying "Working".
	_, cancelErr := w.gateway.CancelTask(ctx, w.task)
	if errors.Is(err, errStopped) || client.RefusalCode(err) == client.CodeTaskStopped {
		fmt.Println("Stopped.")
		return cancelErr
	}
	return errors.Join(err, cancelErr)
}

func (w *worker) ask(ctx context.Context) error {
	questions := []client.Question{
		{ID: "target", Text: "Where to?", Choices: client.Choices("production", "staging")},
		{ID: "release", Text: "Which release?", Choices: client.Choices("stable", "nightly")},
	}
	request := client.NewRequest{Title: "Before I deploy", TaskID: w.task, Questions: questions}
	r, err := w.gateway.Create(ctx, request, "")
	if err == nil {
		r, err = w.gateway.Wait(ctx, r, nil)
	}
	w.target, w.release = r.Answers["target"].Text(), cmp.Or(r.Answers["release"].Text(), "stable")
	if err == nil && (r.State != client.Answered || w.target == "") {
		return errStopped
	}
	return err
}

// deploy works until it can finish with nothing unread.
func (w *worker) deploy(ctx context.Context) error {
	for {
		generation, err := w.readMailbox(ctx)
		if err != nil {
			return err
		}
		plan := w.release + " to " + w.target
		if _, err := w.gateway.UpdateTask(ctx, w.task, client.NewUpdate{Text: "Deploying " + plan}, ""); err != nil {
			return err
		}
		fmt.Printf("Deploying %s.\n", plan)
		w.work()

		// The seal is refused after a Stop or a new message, and no message can follow it.
		_, err = w.gateway.SealTask(ctx, w.task, generation)
		if code := client.RefusalCode(err); code == client.CodeUnreadMessages || code == client.CodeStaleGeneration {
			fmt.Println("Cannot finish: a message is unread.")
			continue
		} else if err != nil {
			return err
		}
		fmt.Printf("Deployed %s.\n", plan)
		_, err = w.gateway.FinishTask(ctx, w.task, client.Finish{Summary: "Deployed " + plan})
		return err
	}
}

// readMailbox acknowledges messages only once they are taken in, so a crash loses none.
func (w *worker) readMailbox(ctx context.Context) (generation int64, err error) {
	box, err := w.gateway.Mailbox(ctx, w.task, 0)
	if err != nil {
		return 0, err
	}
	if box.State != client.TaskActive {
		return 0, errStopped
	}
	for _, m := range box.Items {
		fmt.Printf("%s says: %q\n", m.From, m.Text)
		for _, target := range []string{"production", "staging"} {
			// Another task's message has no person's authority.
			if m.FromPerson() && strings.Contains(strings.ToLower(m.Text), "use "+target) {
				w.target = target
			}
		}
		if _, err := w.gateway.Acknowledge(ctx, w.task, m.ID); err != nil {
			return 0, err
		}
	}
	return box.Generation, nil
}
