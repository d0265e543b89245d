package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crosscheck/internal/finding"
	"crosscheck/internal/report"
	"crosscheck/internal/server"
	"crosscheck/internal/store"
)

type jobsFlags struct {
	settings server.StoreSettings
	all      bool
	format   string
}

func newJobsCommand() *cobra.Command {
	var f jobsFlags
	cmd := &cobra.Command{
		Use:   "jobs",
		Short: "List the service's failed work",
		Long:  "Read the database of a service, which may be running. It takes the same settings as serve.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return f.withTasks(cmd, func(_ *store.Store, tasks []store.Status) error { return f.list(cmd.OutOrStdout(), tasks) })
		},
	}
	f.settings.Bind(cmd.PersistentFlags())
	cmd.Flags().BoolVar(&f.all, "all", false, "list waiting and running work too")
	bindChoice(cmd, &f.format, "format", "how to write the list", "text", "json")
	cmd.AddCommand(&cobra.Command{
		Use:     "retry [JOB]...",
		Short:   "Queue failed work again: the jobs named, or all",
		Example: "  crosscheck jobs retry gitea:acme/shop/pull/12",
		RunE: func(cmd *cobra.Command, names []string) error {
			return f.withTasks(cmd, func(database *store.Store, tasks []store.Status) error { return retryJobs(cmd, database, tasks, names) })
		},
	})
	return cmd
}

func (f *jobsFlags) withTasks(cmd *cobra.Command, use func(*store.Store, []store.Status) error) error {
	if err := server.Load(cmd.Flags(), os.Getenv); err != nil {
		return err
	}
	at := f.settings.Location()
	if _, err := os.Stat(filepath.Join(at.Dir, store.FileName)); at.URL == "" && errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%s holds no database: set CROSSCHECK_DATA_DIR or CROSSCHECK_DATABASE_URL as for serve", at.Dir)
	}
	database, err := store.Open(cmd.Context(), at)
	if err != nil {
		return err
	}
	defer database.Close()
	tasks, err := database.Tasks(cmd.Context(), "")
	if err != nil {
		return err
	}
	return use(database, slices.DeleteFunc(tasks, func(task store.Status) bool {
		return !f.all && task.State != store.Failed && task.State != store.GaveUp
	}))
}

func jobName(key store.Key) string {
	return strings.TrimSuffix(key.Repo+"/"+key.Kind+"/"+key.Subject, "/")
}

func (f *jobsFlags) list(out io.Writer, tasks []store.Status) error {
	type job struct {
		Job      string      `json:"job"`
		State    store.State `json:"state"`
		Attempts int         `json:"attempts"`
		Age      int         `json:"age_seconds"`
		Delivery string      `json:"delivery"`
		Error    string      `json:"error"`
	}
	jobs := []job{}
	table := finding.Table{Columns: []string{"JOB", "STATE", "ATTEMPTS", "AGE", "ERROR"}}
	for _, task := range tasks {
		jobs = append(jobs, job{jobName(task.Key), task.State, task.Attempts, int(task.Age.Seconds()), task.Delivery, task.Error})
		table.Rows = append(table.Rows, []string{
			jobName(task.Key), string(task.State), strconv.Itoa(task.Attempts), task.Age.Round(time.Second).String(), task.Error,
		})
	}
	text := report.Columns(table, "")
	switch {
	case f.format == "json":
		return json.NewEncoder(out).Encode(jobs)
	case len(jobs) == 0 && f.all:
		text = "The queue is empty.\n"
	case len(jobs) == 0:
		text = "No work has failed.\n"
	}
	_, err := io.WriteString(out, text)
	return err
}

func retryJobs(cmd *cobra.Command, database *store.Store, failed []store.Status, names []string) error {
	chosen := failed
	if len(names) > 0 {
		chosen = nil
	}
	for _, name := range names {
		i := slices.IndexFunc(failed, func(task store.Status) bool { return jobName(task.Key) == name })
		if i < 0 {
			return fmt.Errorf("%q is not a failed job: \"crosscheck jobs\" lists them", name)
		}
		chosen = append(chosen, failed[i])
	}
	for _, task := range chosen {
		if err := database.Retry(cmd.Context(), task.Key); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "Queued %s again.\n", finding.Count(len(chosen), "job"))
	return err
}
