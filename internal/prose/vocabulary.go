package prose

// vocabulary holds the classes of words that the patterns of phrases.go write as {name}.
var vocabulary = map[string]string{
	"a":     `(?:an?|the|some|one|two|several|their|its)`,
	"start": `(?:^|[;:—(] ?)`,
	"end":   `(?: ?[.,;:!)—(]|$| (?:and|but|as|in|on|once|when|after|if|with|via|by|because|since|so|to|for)\b)`,

	// Where work goes. A change that is ahead is still to come; one that is only later may just be another.
	"ahead":  `(?:follow-up|later|subsequent|future|next|upcoming|forthcoming|coming|following)`,
	"later":  `(?:{ahead}|sep[ae]rate|dedicated|another|second|companion|different|stacked|its own|their own)`,
	"open":   `(?:deliberate|explicit|remaining|known|planned|natural|possible|potential|reasonable|good|obvious|open|tracked|separate|future|suggested|required|optional)`,
	"pr":     `(?:prs?|mrs?|cls?|changesets?|patchsets?|patch series)`,
	"change": `(?:{pr}|changes?|patch(?:es)?|issues?|tickets?|tasks?|story|effort|work|clean-?up|refactor(?:ing)?)`,
	"issue":  `(?:issues?|tickets?|tasks?|bugs?|story|jira|cards?|follow-ups?)`,
	"stage":  `(?:phases?|steps?|stages?|slices?|iterations?|milestones?|rounds?|pass(?:es)?|waves?|rings?)`,

	// The verbs of work on a code base, plain and as participles.
	"do": `(?:{undo}|add|address|adjust|apply|audit|backport|bump|change|clean|clean-?up|complete|consolidate|convert|cover|cut|deal|decide|deprecate|disable|do|document|` +
		`enable|expand|explore|expose|extend|extract|figure|file|finish|fix|flip|generali[sz]e|handle|hook|implement|improve|integrate|introduce|investigate|land|look|merge|migrate|move|` +
		`open|optimi[sz]e|pin|plumb|port|promote|publish|raise|redesign|refactor|refine|release|rename|resolve|revise|rework|rewrite|roll|send|ship|simplify|solve|split|submit|support|` +
		`switch|tackle|test|tidy|tighten|turn|unify|update|upgrade|wire|work|write)`,
	"done":   `(?:{do}(?:e?d|[pgt]ed)|done|dealt|sent|(?:re)?written|split|made|built|put back|undone|tidied|simplified|unified|applied|provided|taken care of|sorted out)`,
	"undo":   `(?:remove|revert|reverse|drop|delete|replace|retire|restore|re-?enable|re-?add|re-?introduce|revisit|unpin|unskip|undo|get rid of|(?:switch|go) back)`,
	"undone": `(?:{undo}(?:e?d|ped|ned)|undone|cleaned up)`,
	// owed are participles that only people do to a code base, never a program to its data.
	"owed": `(?:addressed|implemented|revisited|reverted|refactored|redesigned|reworked|backported|ported|tackled|investigated|documented|promoted to prod\w*|rolled out to|wired up|re-enabled|re-added)`,

	// Tense and mood.
	"will":   `(?:will|shall|(?:is|are|am) (?:\w+ly )?going to|(?:plans?|planning|planned|intends?|intention is|aim|hope) to)`,
	"must":   `(?:must|should|ought to|(?:will )?(?:needs?|ha(?:ve|s)) to)`,
	"wish":   `(?:(?:want|would like|hope) to|(?:want|need) (?:an?|the))`,
	"past":   `(?:was|were|had|already|previously|originally|(?:has|have) been)`,
	"maybe":  `(?:if|unless|could|might|may|would(?: [^l]\w*)|in case|whether|perhaps|maybe)`,
	"adverb": `(?:(?:also|then|still|all|both|later|soon|just|now|instead|\w+ly) ){0,2}`,
	// guard is the talk of what a change makes easy or prevents, as opposed to what is to be done.
	"guard": `(?:prevent|avoid|catch|guard|protect|allow|help|ensure|let(?:s|ting)|facilitate|enable (?:us|more)|make it|easier|easy|possible|so that|so (?:we|it|they) can)(?:s|es|ing)?`,
	// running is what a program will do by itself.
	"running": `(?:will (?:\S+ ){0,2}(?:not|no|never|fail|time|expire|succeed|pass|retry|retried|converge|be (?:used|read|called|mounted|retrieved|consumed|passed|checked|stored) (?:\S+ )?later|cause|lead|result|run|crash|exhaust|hit|reach|return|trigger\w*|reconcile[sd]?|recover|catch|caught|` +
		`notice|see|pick\w*|recreated?|restart\w*|garbage|evict\w*|kill\w*|terminate[sd]?|ready|consistent|automatically|break|fill|block|start|stop|connect|closed?|scale)|` +
		`(?:by|when|during) the (?:\S+ )?(?:controller|operator|reconcil\w+|kubelet|garbage|gc))`,

	"waiting": `(?:waits?|waiting|retr(?:y|ies|ying)|blocks?|loops?|polls?|polling|continues?|iterat\w+|repeatedly|requeues?|sleeps?)`,

	// When.
	"someday": `(?:in (?:the |a )?(?:near )?future(?:{end}| (?:we|i|this|it|the|though))|soon(?:[.,;!)]|$| (?:after|and|but|so|to|with|once))|shortly{end}|down the (?:road|line)|one day|long(?:er)?[- ]term,? (?:we|i|this|it)|` +
		`at (?:some|a later|some later|a future) (?:point|date|time)|next (?:week|sprint|quarter)|in {a} (?:later|future|next|upcoming) (?:\S+ )?(?:release|version|milestone|sprint))`,
	"sometime": `(?:later(?: on)?|eventually|ultimately|soon|at a later stage|long(?:er)?[- ]term|following this {change})`,
	"once":     `(?:once|when|after|as soon as)`,
	"merged":   `(?:(?:after|once|when|following) (?:th(?:is|e|ese) (?:pr |change |patch |one )?|it |we )?(?:is |are |gets |has been |has |being )?(?:merg(?:e[sd]?|ing)|land(?:s|ed|ing))|post-?merge)`,
	// milestone is an event of development, as opposed to one of a running program.
	"milestone": `(?:§|upstream|we (?:have|are|can|get|know|see|no longer|{do})|prs?|merge[sd]|lands?|landed|release[sd]?|(?:new|next) version|ships|shipped|published|fixed|fix(?:es)?|(?:issue|bug|problem)s? … resolved|` +
		`migrat\w+|rolled out|roll-?out|support(?:s|ed)?|upgrade[sd]|bumped|implement(?:s|ed)|gains|finali[sz]ed|refactored|deprecated?|in place|stabili[sz]e[sd]|stable|verified|validated|proven|confirmed|soak\w*|ga|promoted|branching|everyone|everywhere|` +
		`(?:this|that)(?: change)? is (?:done|in)|all (?:the |of the )?(?:users|consumers|callers|clients|clusters|environments))`,
	"stopgap": `(?:temporar(?:y|ily)|stop-?gap|for now|interim|work-?around|hack|short[- ]term|mitigation|revert(?:s|ing)?|(?:go(?:ing)?|roll(?:ing)?) back|downgrad(?:e|ing)|pin(?:s|ned|ning)?|` +
		`disabl(?:e[sd]?|ing)|skip(?:s|ped|ping)?|ignor(?:e|ing)|silenc(?:e|ing)|suppress|exception|comment(?:ed)? out|remov(?:e|es|ing)|re-?add|restor(?:e|ing)|keep|kept|legacy)`,
}
