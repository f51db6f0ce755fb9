package schema

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestExtendKeepsTheOrderAndRequiresEverything(t *testing.T) {
	got, err := Extend([]byte(`{"items":{"required":["m"],"properties":{"m":{}}}}`), `{"z":{}}`, `{"a":{}}`, "items")
	if want := `{"items":{"required":["z","m","a"],"properties":{"z":{},"m":{},"a":{}}}}`; string(got) != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestALongEnumerationIsDescribedAndStillEnforced(t *testing.T) {
	values := make([]string, 1200)
	for i := range values {
		values[i] = fmt.Sprint("v", i)
	}
	listed, _ := json.Marshal(values)
	s := mustCompile(t, `{"properties":{"long":{"enum":`+string(listed)+`},"short":{"enum":["a"]}},"required":["long","short"]}`)
	if strict := string(s.Strict()); strings.Count(strict, `"enum"`) != 1 || !strings.Contains(strict, "v1199") {
		t.Errorf("the strict form is %.200s", strict)
	}
	for value, valid := range map[string]bool{"v1199": true, "v1200": false} {
		if _, err := s.Accept(`{"long":"` + value + `","short":"a"}`); (err == nil) != valid {
			t.Errorf("%s gave %v", value, err)
		}
	}
}
