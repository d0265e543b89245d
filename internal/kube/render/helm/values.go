package helm

import (
	"bytes"
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/strvals"

	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/logic"
	"crosscheck/internal/kube/render/wire"
)

// KubeVersion is the version of the cluster that charts are told they are installed on.
const KubeVersion = "v1.34.0"

// valuesFiles lists the files that override the chart's defaults, the last winning.
func (c *Chart) valuesFiles(configuration kube.Configuration) []wire.File {
	files := slices.Clone(c.spec.Values)
	for _, name := range configuration.ValuesFiles {
		if i := slices.IndexFunc(c.spec.ValuesFiles, func(file wire.File) bool { return file.Name == name }); i >= 0 {
			files = append(files, c.spec.ValuesFiles[i])
		}
	}
	return files
}

func (c *Chart) overrides(configuration kube.Configuration) (map[string]any, error) {
	overrides := map[string]any{}
	for _, file := range c.valuesFiles(configuration) {
		values, err := loader.LoadValues(bytes.NewReader(file.Data))
		if err != nil {
			return nil, inFile(file, err)
		}
		overrides = loader.MergeMaps(overrides, values)
	}
	for _, flags := range []kube.Configuration{c.spec.Set, configuration} {
		for _, pair := range flags.Set {
			if err := strvals.ParseInto(pair, overrides); err != nil {
				return nil, fmt.Errorf("--set %s: %w", pair, err)
			}
		}
		for _, pair := range flags.SetString {
			if err := strvals.ParseIntoString(pair, overrides); err != nil {
				return nil, fmt.Errorf("--set-string %s: %w", pair, err)
			}
		}
	}
	matchNumbers(overrides, c.root.Values)
	return overrides, nil
}

// matchNumbers gives a number from --set the type that it would have in a values file, where the
// default has that type: templates compare it with constants of that type.
func matchNumbers(overrides, defaults map[string]any) {
	for key, value := range overrides {
		switch value := value.(type) {
		case int64:
			// Larger ones would print with an exponent.
			if _, isFloat := defaults[key].(float64); isFloat && value < 1e6 {
				overrides[key] = float64(value)
			}
		case map[string]any:
			inner, _ := defaults[key].(map[string]any)
			matchNumbers(value, inner)
		}
	}
}

// install applies a configuration: it returns the chart without the subcharts that are turned
// off, and the top context. The schema is not checked, since Helm would fetch what it refers to.
func (c *Chart) install(configuration kube.Configuration, made []logic.Setting) (*chart.Chart, common.Values, error) {
	overrides, err := c.overrides(configuration)
	if err != nil {
		return nil, nil, err
	}
	installed := fresh(c.root)
	if err := chartutil.ProcessDependencies(installed, overrides); err != nil {
		return nil, nil, err
	}
	capabilities := common.DefaultCapabilities.Copy()
	version, err := common.ParseKubeVersion(KubeVersion)
	if err != nil {
		return nil, nil, err
	}
	capabilities.KubeVersion = *version
	release := common.ReleaseOptions{Name: c.spec.Release, Namespace: c.spec.Namespace, Revision: 1, IsInstall: true}
	top, err := util.ToRenderValuesWithSchemaValidation(installed, overrides, release, capabilities, true)
	if err != nil {
		return nil, nil, err
	}
	top["Values"] = common.Values(logic.Apply(valuesOf(top), withGlobals(installed, nil, made)))
	return installed, top, nil
}

// withGlobals repeats the settings of globals for each subchart, which has a copy of its own by now.
func withGlobals(installed *chart.Chart, scope logic.Path, settings []logic.Setting) []logic.Setting {
	all := slices.Clip(settings)
	for _, subchart := range installed.Dependencies() {
		inner := append(slices.Clip(scope), subchart.Name())
		for _, setting := range settings {
			if len(setting.Path) > 0 && setting.Path[0] == "global" {
				all = append(all, logic.Setting{Path: slices.Concat(inner, setting.Path), Value: setting.Value})
			}
		}
		all = append(all, withGlobals(subchart, inner, settings)[len(settings):]...)
	}
	return all
}

func valuesOf(top common.Values) map[string]any {
	values, _ := top["Values"].(common.Values)
	return values
}

// allDefaults are the values with those of every subchart, whether it is turned on or not.
func (c *Chart) allDefaults(made []logic.Setting) map[string]any {
	_, top, err := c.install(kube.Configuration{}, made)
	if err != nil {
		return nil
	}
	values := valuesOf(top)
	for _, scoped := range c.defaultValues[1:] {
		defaults, err := loader.LoadValues(bytes.NewReader(scoped.file.Data))
		if err != nil {
			continue
		}
		for _, key := range slices.Backward(scoped.scope) {
			defaults = map[string]any{key: defaults}
		}
		values = loader.MergeMaps(defaults, values)
	}
	return values
}
