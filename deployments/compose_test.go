//go:build unix

package deployments

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/sparsesweep/sparsesweep/internal/testenv"
)

// loadCompose loads the compose file with .env.example, filled in with the given settings.
func loadCompose(t *testing.T, settings map[string]string) (*types.Project, error) {
	env, err := dotenv.Read("../.env.example")
	must(t, err)
	maps.Copy(env, settings)
	return loader.LoadWithContext(t.Context(), types.ConfigDetails{
		WorkingDir: testenv.Root(), ConfigFiles: types.ToConfigFiles([]string{"../docker-compose.yml"}), Environment: env,
	})
}

var secrets = map[string]string{"SPARSESWEEP_TOKEN": token, "POSTGRES_PASSWORD": password}

func composeContainer(t *testing.T, project *types.Project, name string) container {
	service, err := project.GetService(name)
	must(t, err)
	c := container{host: name, args: service.Command, env: map[string]string{}, files: map[string]string{}}
	for name, value := range service.Environment {
		c.env[name] = *value
	}
	for _, volume := range service.Volumes {
		c.files[volume.Target] = volume.Source
	}
	if check := service.HealthCheck; check != nil && check.Test[0] == "CMD" {
		c.check = check.Test[1:]
	}
	return c
}

func TestComposeFinishesAStudy(t *testing.T) {
	t.Parallel()
	project, err := loadCompose(t, secrets)
	must(t, err)
	runLocally(t, cluster{
		composeContainer(t, project, "postgres"), composeContainer(t, project, "nats"),
		composeContainer(t, project, "coordinator"), composeContainer(t, project, "worker"),
	})
}

func TestComposeHasNoDefaultSecret(t *testing.T) {
	for name := range secrets {
		others := maps.Clone(secrets)
		delete(others, name)
		if _, err := loadCompose(t, others); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("without %s: %v", name, err)
		}
	}
}

func TestComposeKeepsItsDataAndScales(t *testing.T) {
	project, err := loadCompose(t, secrets)
	must(t, err)
	for name, service := range project.Services {
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s is published on %q by default", name, port.HostIP)
			}
		}
		for needed := range service.DependsOn {
			if project.Services[needed].HealthCheck == nil {
				t.Errorf("%s waits for %s, which has no health check", name, needed)
			}
		}
		if build := service.Build; build != nil {
			read(t, filepath.Join(build.Context, build.Dockerfile))
		}
	}
	if worker := project.Services["worker"]; worker.ContainerName != "" || len(worker.Ports) > 0 {
		t.Error("a fixed name or port keeps the worker from scaling")
	}
	for name, path := range map[string]string{"postgres": "/var/lib/postgresql/data", "nats": "/data"} {
		if _, ok := project.Volumes[composeContainer(t, project, name).files[path]]; !ok {
			t.Errorf("%s has no volume at %s", name, path)
		}
	}
}

func TestImageIsBuiltWithoutSecretsAndRunsWithoutRoot(t *testing.T) {
	dockerfile := read(t, "Dockerfile")
	version := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindStringSubmatch(read(t, "../go.mod"))[1]
	if !strings.Contains(dockerfile, "golang:"+version+" ") {
		t.Errorf("the image is not built with Go %s", version)
	}
	// Kubernetes can verify runAsNonRoot only for a user given as a number.
	last := dockerfile[strings.LastIndex(dockerfile, "\nFROM "):]
	if !regexp.MustCompile(`(?m)^USER [1-9]\d*:`).MatchString(last) || !strings.Contains(last, `ENTRYPOINT ["sparsesweep"]`) {
		t.Errorf("the last stage should run sparsesweep as a numbered user:%s", last)
	}
	if !slices.Contains(strings.Split(read(t, "../.dockerignore"), "\n"), ".env") {
		t.Error("the build would copy .env")
	}
}
