package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"crosscheck/internal/git"
	"crosscheck/internal/review"
)

type reviewFlags struct {
	repoFlags
	output   outputFlags
	base     string
	head     string
	title    string
	bodyFile string
	siblings []string
	post     bool
}

func newReviewCommand() *cobra.Command {
	var f reviewFlags
	cmd := &cobra.Command{
		Use:   "review [PULL_REQUEST_URL]",
		Short: "Review a change as the bot would",
		Long: `Merge a head into a base, judge the result, and report what only the merge has.
The configuration is read from the base. With a URL the pull request is read from its forge,
with GITHUB_TOKEN, or with CROSSCHECK_GITEA_URL and CROSSCHECK_GITEA_TOKEN.

Exit status: 0 pass, 1 fail, 2 wrong usage or unreadable input, 3 undetermined.`,
		Example: `  crosscheck review
  crosscheck review --base main --head my-branch --sibling 42=origin/other --format json
  crosscheck review https://github.com/acme/shop/pull/42 --post`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return f.reviewURL(cmd, args[0])
			}
			if f.post {
				return errors.New("--post needs the URL of a pull request")
			}
			return f.reviewLocal(cmd)
		},
	}
	f.bind(cmd)
	f.bindRules(cmd)
	f.tailnet.bindReview(cmd)
	f.output.bind(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.base, "base", "", "the `REV` to merge into (default: the default branch)")
	flags.StringVar(&f.head, "head", "", "the `REV` to review (default: the working tree)")
	flags.StringVar(&f.title, "title", "", "the pull request's title `TEXT`")
	flags.StringVar(&f.bodyFile, "body-file", "", "read the pull request's description from this `FILE`, or - for standard input")
	flags.StringArrayVar(&f.siblings, "sibling", nil, "another open pull request on the same base, as `NUMBER=REV` (repeatable)")
	flags.BoolVar(&f.post, "post", false, "with a URL, write the comments and the check as the bot would")
	return cmd
}

func (f *reviewFlags) reviewLocal(cmd *cobra.Command) error {
	ctx, cancel := f.limit(cmd.Context())
	defer cancel()
	space, err := f.open(ctx)
	if err != nil {
		return err
	}
	defer space.close()
	request, err := f.request(ctx, space)
	if err != nil {
		return err
	}
	if request.PullRequest.Body, err = f.body(cmd.InOrStdin()); err != nil {
		return fmt.Errorf("--body-file: %w", err)
	}
	result, err := space.engine.Review(ctx, request)
	if err != nil {
		return err
	}
	return f.output.write(cmd, result)
}

func (f *reviewFlags) request(ctx context.Context, space *workspace) (request review.Request, err error) {
	request = review.Request{Repo: space.repo, World: space.world, PullRequest: review.PullRequest{Title: f.title}}
	base := f.base
	if base == "" {
		if base, err = space.repo.DefaultBranch(ctx); err != nil {
			return request, fmt.Errorf("%w; name one with --base", err)
		}
	}
	if request.BaseCommit, err = space.commit(ctx, "--base", base); err != nil {
		return request, err
	}
	if request.HeadCommit, err = space.commit(ctx, "--head", f.head); err != nil {
		return request, err
	}
	for _, given := range f.siblings {
		digits, revision, _ := strings.Cut(given, "=")
		number, err := strconv.Atoi(strings.TrimPrefix(digits, "#"))
		if err != nil || number < 1 || revision == "" {
			return request, fmt.Errorf("--sibling %q: expected NUMBER=REV, such as 42=origin/other", given)
		}
		commit, err := space.commit(ctx, "--sibling", revision)
		if err != nil {
			return request, err
		}
		request.Siblings = append(request.Siblings, review.Sibling{Number: number, Commit: commit})
	}
	return request, nil
}

func (f *reviewFlags) body(stdin io.Reader) (string, error) {
	var content []byte
	var err error
	switch f.bodyFile {
	case "":
	case "-":
		content, err = io.ReadAll(stdin)
	default:
		content, err = os.ReadFile(f.bodyFile)
	}
	return git.Text(string(content)), err
}
