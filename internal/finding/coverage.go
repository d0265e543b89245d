package finding

// Gap is something that was not checked, and why.
type Gap struct {
	// Subject names the thing in the same words on both sides of a change, such as a route or a
	// container, so that the engine can tell when a change loses coverage. It is prose.
	Subject string
	Position
	// Reason is prose.
	Reason string
}

// Table is a rule's contribution to the summary. Its title and cells are prose.
type Table struct {
	Title   string
	Columns []string
	Rows    [][]string
}

// Diagram is a chain of things that must agree. Its labels are plain text.
type Diagram struct {
	Title string
	Nodes []string
	Links []Link
}

// Link joins two nodes of a Diagram, by index.
type Link struct {
	From, To int
	Label    string
	Broken   bool
}
