// Package dashboard shows studies in a browser: live from a coordinator, or as a report in one file.
//
// Pages are rendered here, whole, and only read the database. They lie side by side at the root,
// name their study in the query and link to each other relatively, so that any name survives any
// browser or proxy. Charts are images, which can run no script whatever their labels say.
package dashboard

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"html/template"
	"log/slog"
	"net/http"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/report/chart"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

//go:embed assets templates
var files embed.FS

var templates = template.Must(template.New("").Funcs(formats).ParseFS(files, "templates/*.html"))

const (
	pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	// chartPolicy holds for a chart that is opened by itself. It may have bitmaps within it.
	chartPolicy = "default-src 'none'; img-src data:; frame-ancestors 'none'"
)

// How often a page asks for itself again, while it shows work under way and otherwise.
const (
	busyRefresh = time.Second
	idleRefresh = 5 * time.Second
)

// Options are what the dashboard needs of a coordinator.
type Options struct {
	Store    *store.Store
	ModelDir string // caches the models that were trained again for their pictures; "" for no cache
	Logger   *slog.Logger
}

type dashboard struct {
	Options
	tables *tables
	studio *studio
}

// Mount returns a handler that serves the dashboard, and passes all else to api. It is open to
// whoever reaches it. Work in the background ends with ctx.
func Mount(ctx context.Context, api http.Handler, options Options) http.Handler {
	d := &dashboard{options, newTables(ctx, options.Store), newStudio(ctx, options.Store, options.ModelDir)}
	mux := http.NewServeMux()
	mux.Handle("/", api)
	mux.Handle("GET /{$}", d.serve(d.overview))
	mux.Handle("GET /study", d.serve(d.study))
	mux.Handle("GET /trials", d.serve(d.trials))
	mux.Handle("GET /trial", d.serve(d.trial))
	mux.Handle("GET /study-chart", d.serveChart(d.studyChart))
	mux.Handle("GET /trial-chart", d.serveChart(d.trialChart))
	mux.HandleFunc("GET /assets/{file}", func(w http.ResponseWriter, r *http.Request) {
		protect(w, pagePolicy)
		http.ServeFileFS(w, r, files, r.URL.Path)
	})
	return mux
}

// frame is what surrounds the content of every page.
type frame struct {
	Title   string
	Trail   []link // from the overview to here
	Refresh time.Duration
}

type link struct {
	Text, URL string
	Current   bool
}

// page is the data of the template that it names.
type page interface{ template() string }

type problemPage struct {
	frame
	Reason string
}

func (problemPage) template() string { return "problem.html" }

func (d *dashboard) serve(build func(context.Context, address) (page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		status := http.StatusOK
		p, err := build(r.Context(), addressOf(r))
		if err != nil {
			status = d.statusOf(r, err)
			p = problemPage{frame{Title: http.StatusText(status), Refresh: idleRefresh}, err.Error()}
		}
		var html bytes.Buffer
		if err := templates.ExecuteTemplate(&html, p.template(), p); err != nil {
			http.Error(w, err.Error(), d.statusOf(r, err))
			return
		}
		protect(w, pagePolicy)
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = w.Write(html.Bytes()) // fails only when the client has gone
	}
}

func (d *dashboard) serveChart(draw func(context.Context, address) ([]byte, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		protect(w, chartPolicy)
		svg, err := draw(r.Context(), addressOf(r))
		if err != nil {
			http.Error(w, err.Error(), d.statusOf(r, err))
			return
		}
		w.Header().Set("Content-Type", chart.SVG.MediaType())
		_, _ = w.Write(svg) // fails only when the client has gone
	}
}

func protect(w http.ResponseWriter, policy string) {
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cache-Control", "no-store")
}

func (d *dashboard) statusOf(r *http.Request, err error) int {
	switch {
	case errors.Is(err, store.ErrNotFound):
		return http.StatusNotFound
	case usererr.Is(err):
		return http.StatusBadRequest
	case r.Context().Err() == nil:
		d.Logger.Warn("a page of the dashboard failed", "route", r.Pattern, "error", err)
	}
	return http.StatusInternalServerError
}
