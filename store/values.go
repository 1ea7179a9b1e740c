package store

import "reflect"

// Values returns what a row's Columns point to, as the arguments of an INSERT of the same columns.
func Values(columns []any) []any {
	values := make([]any, len(columns))
	for i, column := range columns {
		values[i] = reflect.Indirect(reflect.ValueOf(column)).Interface()
	}
	return values
}
