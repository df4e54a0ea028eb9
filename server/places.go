package server

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/shirabe-agent/shirabe/evidence/report"
	"github.com/shirabe-agent/shirabe/internal/fair"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/server/internal/original"
)

// A place is where an answer's evidence stands in a document. These routes take its
// number and never a file's name, so they open only what a run of the caller's has cited.

type answerInput struct {
	ID string `path:"id"`
	At int    `query:"at" minimum:"1" doc:"The seq of an end event, for the run as it stood then."`
}

type placeInput struct {
	ID    string `path:"id"`
	Place int    `path:"place" minimum:"1"`
	At    int    `query:"at" minimum:"1" doc:"The seq of an end event, for the run as it stood then."`
}

type placeList struct {
	Places []placeSummary `json:"places" nullable:"false"`
}

type placeSummary struct {
	Number int    `json:"number"`
	Source string `json:"source"`
	Page   int    `json:"page,omitempty"`
	IsGone bool   `json:"is_gone" doc:"Whether the document was removed or replaced."`
}

// placesAt returns the places of an answer, and the spec that its run then had.
func (s *server) placesAt(ctx context.Context, c caller, id string, at int) ([]report.Place, spec.Spec, error) {
	res, err := s.resultAt(ctx, c, id, at, wait{})
	if err != nil {
		return nil, spec.Spec{}, err
	}
	run, _ := spec.Decode(res.Data) // the run of another program has no documents here
	return report.Places(res, report.Options{}), run, nil
}

func (s *server) listPlaces(ctx context.Context, c caller, in *answerInput) (*reply[placeList], error) {
	places, run, err := s.placesAt(ctx, c, in.ID, in.At)
	if err != nil {
		return nil, err
	}
	isGone := s.isGone(ctx, c.Tenant, run)
	list := placeList{Places: []placeSummary{}}
	for _, p := range places {
		list.Places = append(list.Places, placeSummary{p.Number, p.Source, p.Page, isGone(p)})
	}
	return replyWith(list), nil
}

// openPlace returns a place of the caller's, and its document.
func (s *server) openPlace(ctx context.Context, c caller, in placeInput) (report.Place, original.File, error) {
	places, run, err := s.placesAt(ctx, c, in.ID, in.At)
	if err != nil {
		return report.Place{}, original.File{}, err
	}
	if in.Place > len(places) {
		return report.Place{}, original.File{}, huma.Error404NotFound("the answer has no such place")
	}
	place := places[in.Place-1]
	file, err := s.originalAt(ctx, c.Tenant, run, place)
	return place, file, originalProblem(err)
}

// originalAt returns the latest version of a document in which the run saw the
// evidence of a place, among those that are still there.
func (s *server) originalAt(ctx context.Context, tenant string, run spec.Spec, place report.Place) (file original.File, err error) {
	err = original.ErrNotHeld
	for _, source := range slices.Backward(place.Readings) {
		source.Location = place.Source
		file, err = s.original(ctx, tenant, run, source)
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return file, err
}

// isGone returns a [report.Options.IsGone] for a run. It asks the database once for each
// file, however often that is cited.
func (s *server) isGone(ctx context.Context, tenant string, run spec.Spec) func(report.Place) bool {
	known := map[string]bool{}
	return func(place report.Place) bool {
		names := []string{place.Source}
		for _, source := range place.Readings {
			names = append(names, source.Version)
		}
		key := strings.Join(slices.Compact(names), "\x00")
		if _, isKnown := known[key]; !isKnown {
			_, err := s.originalAt(ctx, tenant, run, place)
			known[key] = errors.Is(err, fs.ErrNotExist)
		}
		return known[key]
	}
}

func originalProblem(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return refuse(http.StatusGone, "original_gone", "the original is gone: it was removed or replaced after this answer")
	case errors.Is(err, original.ErrNotHeld):
		return refuse(http.StatusNotFound, "original_not_held", err.Error())
	case errors.Is(err, original.ErrSecret):
		return refuse(http.StatusForbidden, "original_has_secret", err.Error())
	case errors.Is(err, original.ErrNoPage), errors.Is(err, original.ErrNoPicture):
		return huma.Error404NotFound(err.Error())
	case errors.Is(err, original.ErrNotDrawn):
		return refuse(http.StatusUnprocessableEntity, "not_drawn", original.ErrNotDrawn.Error())
	}
	return err
}

type viewInput struct {
	ID    string `path:"id"`
	Place int    `path:"place" minimum:"1"`
	At    int    `query:"at" minimum:"1" doc:"The seq of an end event, for the run as it stood then."`
	Page  int    `query:"page" minimum:"1" doc:"The page, slide or sheet. It defaults to the cited one."`
	From  int    `query:"from" minimum:"-1" default:"-1" doc:"The previous or next of another view. It defaults to the window that has the cited words."`
}

func (s *server) viewPlace(ctx context.Context, c caller, in *viewInput) (*reply[*original.View], error) {
	place, file, err := s.openPlace(ctx, c, placeInput{in.ID, in.Place, in.At})
	if err != nil {
		return nil, err
	}
	view, err := file.View(ctx, place, in.Page, in.From)
	return replyWith(view), originalProblem(err)
}

type pictureInput struct {
	ID    string `path:"id"`
	Place int    `path:"place" minimum:"1"`
	At    int    `query:"at" minimum:"1" doc:"The seq of an end event, for the run as it stood then."`
	Page  int    `query:"page" minimum:"1" doc:"It defaults to the cited page."`
}

type pictureReply struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

func (s *server) drawPlace(ctx context.Context, c caller, in *pictureInput) (*pictureReply, error) {
	place, file, err := s.openPlace(ctx, c, placeInput{in.ID, in.Place, in.At})
	if err != nil {
		return nil, err
	}
	picture, err := s.pictures.Picture(ctx, c.Tenant, file, cmp.Or(in.Page, place.Page, 1))
	return &pictureReply{picture.MediaType, picture.Data}, originalProblem(err)
}

// downloads bounds the files that are in memory while they are sent. A tenant whose
// downloads are slow holds up only its own.
var downloads = fair.NewPool(4, 4)

// downloadPlace never names the file's own type, so that a browser cannot take it for a page.
func (s *server) downloadPlace(ctx context.Context, c caller, in *placeInput) (*huma.StreamResponse, error) {
	_, file, err := s.openPlace(ctx, c, *in)
	if err != nil {
		return nil, err
	}
	room, err := downloads.Take(ctx)
	if err != nil {
		return nil, err
	}
	content, err := file.Download(ctx)
	if err != nil {
		room.Release()
		return nil, originalProblem(err)
	}
	return &huma.StreamResponse{Body: func(out huma.Context) {
		defer room.Release()
		out.SetHeader("Content-Type", "application/octet-stream")
		out.SetHeader("Content-Disposition", disposition("attachment", path.Base(file.Name)))
		out.SetHeader("Content-Length", strconv.Itoa(len(content)))
		// Each write has a time limit, which a large file in one piece would pass on a slow line.
		const pieceBytes = 256 << 10
		for piece := range slices.Chunk(content, pieceBytes) {
			if _, err := out.BodyWriter().Write(piece); err != nil {
				return
			}
		}
	}}, nil
}

// disposition returns a Content-Disposition, in which any name stays a name.
func disposition(kind, name string) string {
	return mime.FormatMediaType(kind, map[string]string{"filename": name})
}
