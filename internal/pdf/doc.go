// Package pdf reads and draws PDFs with PDFium, which runs as WebAssembly in a
// sandbox with limits on time and memory.
//
// This package finds what is on each page, and package layout finds what it means.
package pdf
