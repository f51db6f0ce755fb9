package prompt

import _ "embed"

// AnswerComments follows a worker's evidence, and asks for the replies that run.CommentAnswered reads.
//
//go:embed comments.md
var AnswerComments string
