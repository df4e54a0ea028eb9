package files

import (
	"encoding/binary"
	"io/fs"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/shirabe-agent/shirabe/internal/extract"
)

// unsettled is the stamp of a file that could change without getting a new one.
const unsettled = 0

// A second write within one tick of the file system's clock leaves no trace.
const fineTick, coarseTick = 20 * time.Millisecond, 2 * time.Second

// letSettle waits out the tick of a file that has only just been written, which
// would otherwise be read now and again at the next search.
func letSettle(e entry) {
	if e.stored != nil {
		return
	}
	if age := time.Since(changeTime(e.info)); age >= 0 {
		time.Sleep(fineTick - age)
	}
}

// stamp stands for the version of a file that was found.
func (f *Folder) stamp(e entry) int64 {
	if e.stored != nil {
		return e.stored.Key.Reading
	}
	return stampOf(e.info, f.options.Encoding+extract.Version())
}

// stampOf stands for a version of a file, as read by a reader with an encoding.
func stampOf(info fs.FileInfo, reader string) int64 {
	changed, tick := changeTime(info), fineTick
	if changed.Nanosecond() == 0 {
		tick = coarseTick
	}
	if time.Since(changed).Abs() < tick {
		return unsettled
	}
	data := make([]byte, 0, 64)
	for _, n := range [...]int64{info.Size(), info.ModTime().UnixNano(), changed.UnixNano()} {
		data = binary.LittleEndian.AppendUint64(data, uint64(n))
	}
	return int64(xxhash.Sum64(append(data, reader...)))
}

func sameStamp(a, b int64) bool { return a == b && a != unsettled }
