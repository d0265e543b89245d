package prose

// This file is the grammar of owed work. Patterns are regular expressions over a sentence in lower
// case, with contractions spelled out, "pull request" as "pr", and § for each reference.
// {name} stands for an entry of vocabulary, and " … " for a few words within one clause.

// A family is one way of saying that work is owed. A sentence belongs to it if a pattern matches,
// the sentence also holds one of with (if there are any), and unless is not in the pattern's clause.
type family struct {
	name           string
	patterns, with []string
	unless         string
}

// The families that count in some texts and not in others, or whose links are found differently.
const (
	laterCommit = "later commit"
	intention   = "intention"
	unfinished  = "unfinished"
	part        = "part"
	temporary   = "temporary"
)

var families = []family{
	{name: "tracked", patterns: []string{
		`(?:tracked|tracking|filed|logged|deferred|postponed|punted|split out)(?: \w+){0,2} (?:in|by|under|as|at|to|for|via|with)(?: \w+){0,2}:? \(?§`,
		`(?:follow-ups?|tracking)(?: {change})?(?: is| in)?:? \(?§`,
		`left (?:for|to) §`,
		`§ (?:tracks|will track|(?:stays|remains) open)`,
		`{will} {adverb}(?:be {done}|{do}|come|follow) … (?:in|by|under|via) §`,
	}, unless: `{past} (?:being )?(?:tracked|deferred|left)`},
	{name: "follow-up", patterns: []string{
		`\((?:an? |{open} )?follow-ups?(?: {change})?\)`,
		`(?:in|as) (?:an? (?:\S+ ){0,2}|some |{open} )?follow-ups?`,
		`(?:for|to|into|via|with|by|until) (?:an? (?:\S+ )?follow-up|(?:the |{open} )?follow-ups?(?: {change}| commits?)?{end})`,
		`(?:is|are|be|remains?|stays?|—) (?:(?:an?|the|still|all|both) )*follow-ups?(?: {change}| material| territory| items?)?{end}`,
		`(?:is|are|be|remains?|stays?|—) (?:an? |the )?{open} (?:\S+ )?follow-ups?`,
		`(?:{will}|{must}|can|let us|needs?|requires?|deserves?|warrants?|merits?|worth|expect) (?:\S+ ){0,4}(?:follow-ups?|followed up)`,
		`follow-ups? (?:{change} )?can|follow-ups? (?:\S+ ){0,4}(?:{will}|{must}|to (?:come|follow)|needed|required|planned|coming|pending|incoming|left|deferred|filed)`,
		`(?:an?|the) follow-up (?:(?:{change}|commit) )?(?:that |which )?{do}e?s|follow-up (?:{pr}|commit) (?:{do}|rewire|make|use)e?s`,
		`{start}(?:{open} )?follow-ups?(?: {change}| items?| ideas?)?(?: \([^)]*\))?(?::| —) \S+`,
		`{start}(?:the )?{open} follow-ups?|{start}follow-ups? \(not `,
	}, unless: `{past} (?:also )?{done} … follow-up|not \w+ed in|as a follow-up,? (?:this|we now)|follow-ups? (?:was|were)|(?:was|were) … (?:deferred|left)`},
	{name: "later change", patterns: []string{
		`(?:in|for|to|as|via|until|with|by|(?:is|are) part of) (?:{a} )?(?:\S+ )?{later},? (?:\S+ )?{pr}`,
		`in (?:{a} )?(?:few )?{ahead} (?:\S+ )?(?:changes?|patch(?:es)?|work|efforts?|tasks?|tickets?|branch|refactor\w*|clean-?ups?)`,
		`(?:in|for|to|as) (?:an? (?:\S+ )?{later}|another|its own|their own|the next) (?:\S+ )?{change}{end}`,
		`{later} (?:\S+ )?{pr}(?: can|(?: \S+){0,4} (?:{will}|{must}|to {do}|(?:is|are) (?:needed|required|coming|planned|on (?:its|the) way)))`,
		`{later} (?:changes?|patch(?:es)?|refactor\w*|work|issue)(?: in (?:this|the same) \w+)? (?:{will}|needed|needs?|is needed|(?:should|can) {adverb}(?:{do}|make|use|build))`,
		`{ahead} (?:{stage}|updates?|improvements?|enhancements?) (?:will {adverb}(?:{do}|come|follow|include|bring|be {done}))`,
		`(?:an?|the|{start}) ?{ahead} (?:{pr}|change|patch|slice) (?:{do}e?s|makes|uses|brings)|(?:an?|the) (?:separate|companion) {pr} {do}e?s`,
		`(?:is|are|remains?|needs?|deserves?|warrants?|merits?|worth|requires?) (?:an? (?:separate|dedicated|later|future)|its own|their own|later) (?:\S+ )?(?:{pr}|change|ticket|effort|task|piece of work|work|clean-?up|slices?|job for|\w+ step\.)`,
		`(?:{will}|{must}|can) … (?:an? (?:separate|dedicated|later|new|second|companion)|another|separate) {pr}`,
		`(?:\(|^|— )(?:an? )?{later} (?:\S+ )?(?:{pr}|change)(?:\)|\.$)`,
		`(?:in|by) (?:the )?{pr} (?:that|which) (?:follows?|will)|planned {later} (?:{pr}|changes|work)`,
	}, unless: `{past} (?:also )?{done} … {later}|{guard} … future|(?:any|every|each|all|if {a}|in case {a}|when(?:ever)? {a}) {later}|{pr} (?:per|for each)|in different prs|(?:was|were) \w+ing|future {change} (?:does not|can not|with|that|which)|{ahead} \S+ will (?:not|no|fail|be (?:caught|easier|able))`},
	{name: "later change", patterns: []string{
		`(?:in|with|for|to|at|as part of) (?:{a} )?(?:{ahead}|second|separate|final) (?:\S+ )?(?:{stage}|{pr}|updates?|releases?|versions?|sprint)`,
		`in (?:version |release )?v?\d+\.\d+|in (?:phase|part|pr|slice|milestone) (?:[2-9b-e]|two|three)`,
	}, with: []string{
		`will {adverb}(?:be (?:added|done|fixed|handled|provided|supported|enabled|improved|extended|{owed})|come|land|follow|arrive)`,
		`(?:i|we) (?:{will}|can|should|decided to … and) {adverb}{do}|(?:lands?|follows?|comes?|coming|arrives?) (?:in|with) (?:{a} )?(?:{later}|phase|part|pr|v?\d)`,
	}, unless: `deprecat\w+|{past}|if|the next (?:iteration|pass|round)`},
	{name: laterCommit, patterns: []string{
		`(?:in|for|to|by) (?:{a} )?(?:few )?(?:{ahead}|another) commits?`,
		`{later} commits? (?:{will}|can|should|{do}e?s)`,
		`{will} … separate commits?`,
		`{ahead} commits (?:that|which|can|need)|\((?:see )?(?:the )?next commit\)`,
	}, unless: `{past}|{guard} … {ahead}`},
	// These times are never a running program's, so any verb will do.
	{name: "some day", patterns: []string{
		`(?:{will}|{must}|(?:i|we) {adverb}{wish}|(?:is|are) (?:expected|meant) to) (?:[^\s;]+ ){0,16}?{someday}`,
		`{start}in (?:the )?future … will|{someday},? … (?:{will}|{must}|(?:(?:i|we) )?{wish})`,
		`(?:{start}|, )to (?:be {done}|{do}) … {someday}|(?:coming|comes?|to come|lands?|we are \w+ing \S+(?: \S+){0,3}) {someday}`,
		`^(?:\w+: )?(?:{undo}|refactor) … {someday}`,
	}, unless: `{maybe}|(?:{will}|should|to|would|this|which) (?:also )?{guard}.* (?:future|soon|point)|{running}|be kept|deprecated|(?:not|never) (?:be|need|have|happen)|since .* soon`},
	// These may be, so the doer has to be a person, or the verb one of work.
	{name: "some day", patterns: []string{
		`(?:i|we|someone|somebody) {adverb}(?:{will}|should|{wish}) (?:[^\s;]+ ){0,14}?{sometime}`,
		`(?:{will}|{must}|(?:{start}|, |(?:meant|left|leave|leaving) … )to) {adverb}(?:be|get) {adverb}{done} … {sometime}`,
		`will {adverb}(?:be \w+ed|have to \w+) (?:\S+ ){0,2}later(?: on)?{end}|{start}(?:this|it) will (?:later|eventually) be \w+ed`,
		`(?:{will}|should|meant to) (?:be )?{sometime} (?:be )?(?:{do}|{done}|used|become|hold|contain|include|have|go away|swapped)`,
		`{start}(?:but |and )?{sometime},? (?:(?:i|we) (?:{must}|{wish})|(?:\S+ ){1,6}(?:{will}|should))`,
		`(?:(?:i|we) can {adverb}|can {adverb}be )(?:add|do|address|clean|fix|remov|revisit|improv|handl|tackl|refactor|implement|migrat|drop|optimi[sz])\w* (?:\S+ ){0,5}(?:later{end}|at some|at a later)`,
		`(?:{start}will \S+|(?:{start}|, |(?:plan|goal is|need|reminder|todo) )to {do}) … later(?: on)?{end}|worth \w+ing … {sometime}`,
		`(?:will|to) {adverb}(?:come|land|follow|arrive|happen) {sometime}|(?:coming|lands?|follows?|come) later{end}|comes later\.`,
	}, unless: `{maybe}|{guard}.* {sometime}|{running}|can (?:now|still|always)|deprecated|not be|so … can|as soon as|eventually clean`},
	{name: "some day", patterns: []string{
		`{will} {adverb}(?:be {done}|{do}|come|follow) … separately{end}|to (?:tackle|address|be {owed}) … separately`,
		`(?:{must}|can|worth) {adverb}(?:be (?:{owed}|dealt with|fixed|done|retired|removed|cleaned up)|address|tackle|fix|investigate|revisit|\w+ing) … separately`,
		`(?:i|we) would like to … (?:separately|next{end})|(?:comes?|coming|lands?|follows?) (?:next|separately){end}`,
		`(?:{will}|(?:is|are|remains?) (?:still )?to) {adverb}be {owed}`,
		`will be added (?:as|when) (?:needed|required|we)|will be fixed (?:in|when|once|upstream|by the next)`,
	}, unless: `{maybe}|{guard}.* separately|{past}|(?:in|by) this {change}|separately (?:for each|by the|per)`},
	{name: intention, patterns: []string{
		`we will {adverb}(?:implement|migrate|refactor|investigate|address|fix|document|work on|improve|do the same|revisit|circle back|come back to|backport|re-?enable|revert|tackle|add (?:\S+ )?(?:support|tests?|docs|more)|be (?:adding|migrating|rolling))`,
		`we will {adverb}(?:need|have|want) to {adverb}(?:{undo}|migrate|refactor|rework|clean|address|fix|backport|promote|do the same|set up|add|extend|decide|update)`,
		`we should {adverb}(?:revisit|re-?enable|investigate|refactor|consider|look into|come back|{do} … but)`,
		`we should (?:\S+ ){1,3}(?:better|proper|more \w+|long[- ]term|permanent|real) (?:solution|fix|way|approach)`,
		`{must} {adverb}be (?:revisited|addressed|investigated|refactored|reworked|backported|wired back)`,
		`will (?:also|still|then|eventually|later|probably) (?:need|have) to be {done}`,
		`(?:for now|for the time being|for the moment|initially).{0,120} (?:(?:i|we) {will} {adverb}{do}|will {adverb}be {done})`,
		`i (?:{will}|still (?:need|have) to) {adverb}(?:{do}|make|put|take|create|push|post|provide|link|prepare|get (?:to|back)|check|run|start|bring|try|attempt|keep an eye)`,
		`(?:i|we) (?:am |are )?{adverb}(?:plan|planning|intend) (?:to|on)|(?:the|our|my) (?:\S+ )?plan is to`,
		`(?:is|are) planned{end}|(?:is|are) planned for|planned (?:after|as|once)|(?:work|support) is (?:planned|ongoing|underway)|(?:is|are) (?:still )?(?:a )?(?:work in progress|in the works)`,
		`^will (?:add|link|fix|update|remove|open|send|file|do|address|clean)|(?:{start}|and )will (?:revisit|backport|investigate|follow-up|look into|circle)|(?:let us|{start}need to) (?:revisit|come back)`,
		`with the (?:intent|intention|plan|aim) (?:of|to) (?:re-?\w+|remov\w+)`,
	}, unless: `(?:if|unless|in case) .*(?:will|plan|intend|should)|first we|(?:as|with this \w+,?) we|i will merge|{past} planned|(?:no|not) \S+(?: \S+)? planned|i will (?:\S+ ){0,4}(?:now|here|anyway)`},
	{name: "left", patterns: []string{
		`(?:deliberately|intentionally|explicitly|consciously) (?:deferred|postponed)(?:$|[^ ]| [^t])`,
		`(?:defer(?:s|red|ring)?|postpon\w+|punt(?:ed|ing)?|held back|parked) (?:\S+ ){0,6}(?:for now|(?:for|to|until) later|pending|until … {milestone}|(?:to|for|until) (?:\S+ ){0,3}(?:work|follow-up|{pr}|issue|ticket|release|refactor\w*|migrations?|effort|epic|story|milestone|sprint|phase|future|v\d))`,
		`(?:is|are|remains?|stays?) (?:still )?(?:deferred|postponed|punted)(?: ?[.;:(—]|$)|\(deferred[),]`,
		`(?:left|kept|noted|recorded|flagged) as an? (?:\S+ ){0,2}(?:item|task|issue|ticket|todo|exercise)`,
		`(?:left|leaves?|leaving|saved?|saving) … (?:for|to|until|as) (?:later{end}|(?:the )?future{end}|another (?:day|time)|{a} (?:later|future) (?:date|time|{stage}|release|improvement|enhancement|exercise))`,
		`{start}(?:deferred|postponed|punted|not (?:yet )?done(?: here| yet)?): \S+`,
	}, unless: `{past} (?:deferred|left|postponed)|(?:was|were) … deferred`},
	{name: "next step", patterns: []string{
		`next steps?(?: \S+){0,3} (?:is|are|will be|would be|being):? (?:to|\w+ing)|next steps? (?:is|are|will be|being):`,
		`as (?:a|the) (?:next|second|later) step|(?:is|are|be) (?:the|a) (?:\S+ )?next step`,
		`{start}(?:still )?(?:next(?: steps?)?|up next|next up|future(?: work)?|remaining(?: work)?|still to \w+|todo|to-do|fixme): \S+`,
		`(?:is|are|for|in|(?:left|deferred) to|remains?) (?:\S+ )?future work{end}|as future work|\(future work\)|future work (?:is|includes|could|would|should)`,
		`(?:is|are|as|will be) (?:an? )?(?:(?:target|candidate) for )?future (?:improvement|enhancement|change)s?`,
		`{start}todo for (?:later|another (?:time|day))`,
		`(?:add(?:s|ed|ing)?|left|leaving|mark(?:ed|ing)|there (?:is|are)|(?:left|kept) (?:\S+ ){0,2}with) (?:\S+ ){0,3}todos? … (?:to (?:{do}|relax|look)|so (?:that )?(?:we|i)|once|for (?:later|future|now))|todo marks|(?:it|this|that) as an? todo`,
	}, unless: `{past} (?:left|a)|(?:remov|address|resolv|implement)\w+ … todos?`},
	{name: part, patterns: []string{
		`(?:part|pr|patch|{stage}) (?:1|one) ?(?:of|/) ?(?:[2-9]|two|three|four|n)`,
		`(?:part|pr|slice) (?:2 ?(?:of|/) ?[3-9]|3 ?(?:of|/) ?[4-9]|4 ?(?:of|/) ?[5-9])`,
		`first (?:{pr} )?(?:of|in) (?:\d|two|three|four|several|a few|many|multiple|a series of|a stack of) (?:\S+ )?(?:{pr}|changes|patches|parts)`,
		`first (?:\S+ )?in a series|first (?:step|part|slice) (?:towards?|of|for) §`,
		`this (?:{change} )?is (?:only |just )?(?:the|a) first (?:half|step|part|phase|slice)`,
		`(?:other|second|remaining) half … (?:{will}|{must}|comes|follows|lands|lives in|belongs|is (?:still|not|in))`,
		`(?:part|pr|phase|stage) (?:[2-9]|two|three)(?: \([^)]*\))? {will}`,
	}},
	{name: "to follow", patterns: []string{
		`will {adverb}follow(?: suit)?(?: ?[.,;:!)(—]|$| (?:once|when|after|in|as|later|soon|shortly|separately|next|to|for)\b)`,
		`(?:can follow|follows?) (?:once|as soon as)|can follow (?:when|later|in|as|separately|after)`,
		`will be followed(?:-up| by … (?:{pr}|changes?|tests|commits?))`,
		`(?:more|work|tests?|docs?|documentation|{pr}|changes|fix(?:es)?|rest|details|others?|support|updates?|clean-?up|still|yet) (?:\S+ )?(?:to (?:follow|come)|will come|(?:is |are )?(?:coming|forthcoming)){end}`,
		`(?:the rest|remaining|remainder) … {will} {adverb}be (?:migrated|converted|ported|addressed|done|fixed|added|implemented|rolled out|promoted)`,
		`(?:rest|others|remaining \S+(?: \S+)?|production|prod) follows?{end}`,
	}},
	{name: unfinished, patterns: []string{
		`(?:further|more|additional) (?:work|changes|clean-?up|refactoring|investigation|testing) (?:is|are|will be) (?:still )?(?:needed|required|necessary)`,
		`(?:work|support|fix|tests?|docs|migration|review|implementation|validation|verification) (?:is |are )?still (?:pending|missing)|work remains`,
		`needs? to be (?:implemented|investigated|revisited)`,
		`(?:this(?: {change})?|we) (?:do|does) not (?:yet {do}|{do} (?:\S+ ){0,4}yet)`,
		`(?:none|nothing) … is (?:implemented|wired(?: up)?) yet`,
		`(?:is|are) still to {do}|still to (?:do|be done) (?:is|are)|what (?:is (?:still missing|left)|remains) is to`,
		`(?:still (?:needs?|ha(?:s|ve))|remains?|(?:has|have|is|are) yet|still) to be (?:{done}|validated|verified)`,
		`(?:we|maintainers|someone) (?:will )?still needs? to (?:{do}|evaluate|figure|work out|find|verify)|(?:{start}|, |\bi )still need to \w+`,
		`there (?:is|are) still … (?:that needs?|needing|to (?:do|be done)|left to)`,
		`still needs? (?:\w+[^h]ing{end}|work|(?:more|some) (?:work|\w+s){end}|tests?|docs|documentation|an? (?:\S+ )?(?:fix|update|test|migration|check|review|look|run|pass|decision)|verification|validation|the same)`,
		`(?:is|are|remains?) still (?:an? )?(?:todo|to do|outstanding|unimplemented|owed|stub)`,
		`still (?:missing|outstanding|open|owed|not done): \S+`,
		`(?:is|are) not (?:yet (?:implemented|wired|hooked up|ported|documented|addressed|done|migrated|covered)|(?:implemented|wired(?: up| in)?|hooked up|ported|documented|addressed) yet)`,
		`(?:not|no|nothing) … yet\b.{0,80} {will} {adverb}(?:be (?:added|implemented|addressed|wired|fixed|done|enabled|supported)|come|follow|land)`,
	}, unless: `{maybe}|even|(?:when|that|which|while) … (?:still|not)|{past}|(?:in order )?to (?:ensure|make sure)`},
	// A stopgap with an end: "disabled until the driver is fixed".
	{name: temporary, patterns: []string{
		`(?:until|till) … (?:{milestone}|sorted out|resolved|addressed|refactored|a (?:\S+ )?solution)`,
	}, with: []string{`{stopgap}`}, unless: `{past} {done}|{past} \w+ until|until … (?:had|was|were)|would|did not|never|{waiting}`},
	// Its removal: "we can drop this once the fix is released".
	{name: temporary, patterns: []string{`{once} (?:\S+ ){0,16}{milestone}`}, with: []string{
		`(?:{will}|{must}|can|to|at which point … can) {adverb}(?:(?:be|get) (?:{undone}|promoted|rolled out|switched|migrated|flipped|broadened)|go away)`,
		`(?:(?:i|we|then) (?:{will}|{must}|can|want to)|(?:plan|intention) is to) {adverb}(?:be able to )?(?:{undo}|switch|migrate|flip|move|promote)`,
		`(?:{start}|, )(?:will |please |remember to )?{undo} (?:(?:this|it|these|them) … |\S+ )?once|{start}(?:will |please )?{undo} (?:this|it|these|them) (?:when|after)|will revert`,
	}, unless: `{past} {done}|when we|we are done|(?:if|unless) `},
	{name: temporary, patterns: []string{`once (?:\S+ ){0,16}{milestone}`}, with: []string{
		`(?:i|we|a maintainer|someone) (?:{will}|{must}|can|want to) {adverb}(?:{do}|need|make|start)`,
		`(?:will|to|should|can) {adverb}be (?:added|done|fixed|changed|turned into|enabled|provided|updated|deleted|defaulted)`,
	}, unless: `{past} {done}|we are done|(?:if|unless) `},
	{name: temporary, patterns: []string{
		`^until (?:then|(?:\S+ ){1,5}(?:done|fixed|sorted|resolved|changed|lands|released))`,
		`(?:until|till) we (?:can|will|\w+ly|have (?:{done}|an?|the|more|proper|better|time)|{do}|make|sort|get (?:a|it|this|to)|are ready|find (?:out|how|(?:an?|the) (?:\S+ )?(?:fix|cause|solution|way|alternative|replacement)))`,
		`(?:until|till) (?:it|this|that) (?:is|gets) (?:fixed|released)`,
		`(?:temporary (?:\S+ )?(?:solution|fix|measure|hack|override|change|step)|stop-?gap|work-?around|is temporary),? … (?:until|while|waiting for|pending)`,
		`(?:temporary|stop-?gap|work-?around|short[- ]term|quick fix|for now).{0,120} (?:real|proper|long[- ]term|permanent) (?:fix|solution) (?:is|will|would|requires|needs)`,
		`{stopgap}.{0,60} while (?:i|we) (?:{do}|debug|wait for)|(?:for now|temporarily).{0,60} while (?:i|we)`,
		`temporar(?:y|ily).{0,120} (?:{will}|{must}) {adverb}be (?:reverted|replaced|removed|restored)`,
		`(?:will|to) {adverb}be (?:removed|added) (?:once|as soon as)|will be added (?:after|when … {milestone})|(?:we (?:{will}|can|should)|and can) {adverb}{undo} (?:this|it|these|them|that) … {once}|can \w+ reverted,? {once}`,
		`(?:{must}|to) be reverted|at which point … (?:can|will|{must}) be {undone}`,
	}, unless: `{past} {done}|(?:if|unless) |until … (?:had|was|were)|would be|will not … until|did not|{waiting}|temporary (?:file|dir\w*)`},
	{name: "after merge", patterns: []string{
		`{merged}.{0,80} (?:must|{must} {adverb}(?:be {done}|{do}|run|create|set)|needs?|(?:i|we|someone|a maintainer) (?:{will}|can)|remember to|do not forget)`,
		`(?:{must}|needs?|requires?|(?:is|are) (?:required|needed)|remember to|do not forget|(?:i|we) {will}) .{0,100}{merged}(?:{end}|$)`,
		`{start}{merged}[,:] (?:please )?(?:{do}|run|create|set|tag|rotate|cut|build|deploy|trigger|verify)`,
	}, unless: `should (?:be green|pass|work|see|no longer|stop|start|succeed|go)|{past} {done}|we \w+ed that`},
	{name: "elsewhere", patterns: []string{
		`(?:{must}|will) {adverb}be {done} … (?:in|on) (?:the |another |a |our )?(?:\S+ ){1,2}(?:repo|repos|repository)`,
		`(?:needs?|requires?) (?:an? )?(?:matching|corresponding|companion|similar) (?:\S+ )?(?:{pr}|change|update)s? (?:in|on|to)`,
		`(?:repo|repos|repository) {adverb}(?:{must} {adverb}be {done}|(?:will )?needs? (?:the same|updating|an? update))`,
	}, unless: `{maybe}|{past}`},
	{name: "tracked without a link", patterns: []string{
		`{start}(?:(?:filed|ticketed)(?: (?:rather|instead|for|upstream|under)|[.,;)]|$)|tracked\W*$)`,
		`(?:is|are) being (?:\w+ed (?:\S+ ){0,2}(?:separately|elsewhere|upstream)|tracked|worked on)`,
		`(?:an?|the) {issue} (?:has been|was|is|will be) (?:filed|opened|raised|created) (?:for|to)`,
		`there is an? (?:\S+ )?(?:ticket|task|story|jira) (?:for|to)`,
		`(?:tracked|filed|ticketed) (?:separately|elsewhere|upstream)|{start}(?:tracked internally|reported (?:separately|upstream))`,
		`(?:is|are|being) (?:addressed|fixed|worked on) (?:separately|elsewhere)`,
		`(?:tracked|filed) (?:in|as|by|under) (?:(?:an?|another|its own) (?:\S+ )?{issue}|(?:the|our) backlog)`,
		`(?:(?:i|we) (?:have )?|{start})(?:filed|opened|raised|logged|created|have) (?:an?|another) (?:\S+ )?{issue} (?:for|to|about|upstream)`,
		`(?:{will}|{must}) (?:file|open|raise|create) (?:an?|another) (?:separate |follow-up |tracking )(?:{issue}|{pr})`,
		`(?:worth|deserves?|warrants?|merits?) (?:filing |opening )?(?:an?|its own|their own) (?:\S+ )?{issue}`,
	}, unless: `(?:previously|originally) tracked`},
}

// lookalikes are struck from a sentence before the families see it.
var lookalikes = []string{
	// This change is the follow-up.
	`follow-ups? (?:\S+ )?(?:to|of|on|for|from|after):? (?:the |\S+ )?(?:§|[0-9a-f]{7,40}|xx+|review|previous|earlier|last|https?:)`,
	`as an? follow-up (?:to|of|on|from)|§(?: review)? follow-ups?[):]|taken as an? follow-up`,
	`this follow-up|^follow-up (?:§|(?:{change} )?(?:to|for|on|of|from) )`,
	`(?:this|it) (?:{change} |commit )?is (?:an?|the) (?:\S+ )?(?:follow-up|next step)(?: {change})?`,
	`(?:review|addresse?[sd]?|completes?|implements?|closes?|finishes) (?:the |some )?(?:(?:§|\S{5,}|last|open|two) )?follow-ups?`,
	`the following (?:patch|change) {do}e?s`,
	`this (?:{change}|commit) (?:addresses|fixes|adds|does|applies) … as an? follow-up`,
	`(?:created|opened|made|split|raised|sent|submitted) this (?:out )?(?:as|in|into) (?:an? separate|its own) {pr}`,
	// A check that will run on changes to come, or a passage of a document.
	`(?:verif|check|enforc|lint|catch)\w* (?:\S+ ){0,2}(?:for|in|on) (?:all )?future prs`,
	`(?:note|section|paragraph|sentence) as an? (?:\S+ )?follow-up`,
	// It has been done already.
	`follow-up commits?:? (?:xx+|[0-9a-f]{7,40}|https?:)`,
	// There is none.
	`(?:no|without(?: an?| any)?|not (?:need|require) (?:an?|any)|no need for (?:an?|any)) (?:\S+ )?(?:follow-ups?|{later} {change})(?: \S+){0,3}`,
	`(?:rather than|instead of) … (?:follow-ups?|{later} {change}|later|deferr\w+)(?: {change})?`,
	`(?:not|never|no longer|nothing(?: is)?) (?:be |being )?(?:deferred|postponed|left|planned|planning|plan|intend)(?: \S+){0,5}`,
	`{will} … before (?:this is )?merg\w+`,
	// A program follows up, too, and so do its users.
	`(?:users?|customers?|operators?|people) (?:can|may) (?:\w+ )?follow-up`,
	`follow-up (?:\S+ )?(?:questions?|messages?|requests?|calls?|quer(?:y|ies)|e-?mails?|prompts?|turns?|responses?|reconciles?|reconciliations?|events?|runs?|reads?|writes?|notes?|comments?|reviews?|actions? by)`,
	`(?:or|and) later|(?:used|read|needed|retried|called|lines?|seconds?|minutes?) later|later (?:on )?in (?:the|this) (?:\S+ )?(?:function|code|flow|reconcil\w+|loop|test|process|pipeline|script)`,
	`can be \w+ eventually|(?:and|an|the|in|of|inside|with|use) eventually (?:with|block|loop|call|timeout)|as soon as possible|too soon|separately from|defer (?:statement|call|block)s?|deferred (?:function|call|clean-?up|close)s?`,
}

// sections are headings, or labels before a list, under which everything is owed.
var sections = []string{
	`(?:(?:known|planned|possible|remaining|open|suggested) )?follow-ups?(?: (?:work|items?|tasks?|{pr}|actions?|needed|required))?`,
	`post-\w+ (?:to[- ]?dos?|steps|tasks|actions)`,
	`next steps?|up next|what(?: is|'s) (?:next|left)|coming next`,
	`(?:future|remaining|outstanding|deferred|pending|further) (?:work|tasks?|items?|steps?)|future (?:improvements?|enhancements?)`,
	`(?:still |left )?to[- ]?dos?|(?:still )?not (?:yet )?done(?: yet| here)?|still (?:missing|open|owed|needed|outstanding)|deferred|remaining|what remains|(?:left )?for (?:later|(?:a )?{later} {pr})`,
	`(?:(?:steps|tasks|actions|todo|to do) )?{merged}(?: (?:steps|tasks|actions|checklist|todos?))?`,
}

// sectionPrefix may come before one of sections: "Out of scope / follow-ups".
const sectionPrefix = `(?:out of scope|not in (?:scope|this pr)|not included|notes|risks|caveats|(?:known )?(?:limitations|gaps|issues))`

// nothing is what people write under such a heading when no work is owed.
const nothing = `(?:none|nothing|n/?a|no|nope|not (?:needed|applicable|required))`

// The roles that a reference can have, by the words before it.
var (
	tracksBefore = []string{
		`(?:track(?:ed|ing|s|er)?|filed|logged|opened|created|raised|captured|recorded|deferred|moved|split|belongs?|follow-ups?|todo|continue[sd])(?: \S+){0,4}`,
		`(?:see|issue|ticket|that is|this is|it is)(?: also)?`,
		`fix is (?:\w+ ){1,2}(?:in|with|at)`,
	}
	tracksAfter = []string{
		`(?:\S+ )?(?:tracks|covers|owns|will|(?:stays|remains|is left|is kept|is still) open|is the (?:follow-up|tracking)|for (?:that|this|it|the (?:rest|remain\w+|follow-up)))`,
	}
	// These say where the work will be done, although their last words are those of another role.
	doneInBefore = []string{`(?:be|being|is|are) {adverb}{done} (?:in|by|with)`, `as part of`, `(?:to|will) (?:fix|resolve|close)`, `(?:until|once|when|after) (?:\S+ ){1,2}(?:fix|resolve|close|implement)e?s?`}
	// These say where a change comes from or what it closes, never where the rest is tracked.
	otherRoleBefore = []string{
		`(?:fix(?:es|ed)?|close[sd]?|closing|resolve[sd]?|reverts?|supersedes|replaces|implements|addresses|part of|related(?: to)?|relates to|contributes to|refs?|updates|jira)`,
		`(?:rfc|adr|proposal|comment|finding|nit|prior to|same as(?: the)?|legacy|earlier|previous|original|since|from|unlike|like|per(?: the \w+)?|before|as in|as with|similar to|builds? on|based on|on top of|follow-ups? (?:to|of|on|for)|(?:reviews?|comments?|feedback) (?:of|on|in))`,
		`(?:added|made|fixed|introduced|caused|broken|started|began|reported|found|seen|noted|raised|discussed|mentioned|requested|landed|merged|shipped|flagged|suggested) (?:in|by|on|with|during)`,
	}
)
