// Package examples holds the workflows that are built into glmflow. Each is an ordinary script, which can also be
// run from its file.
package examples

import "embed"

// Scripts has a file NAME.ts for each workflow.
//
//go:embed *.ts
var Scripts embed.FS
