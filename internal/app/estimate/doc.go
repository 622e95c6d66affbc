// Package estimate says what a run would cost, and how long it would take.
//
// It works site by site. The rehearsal tells how many asks a site makes where real files decide that, and earlier
// runs tell it where answers do. Earlier runs also tell what one ask takes, in tokens, which are priced for the model
// that would be asked now. With no earlier run, there is only the floor: each ask's first request.
//
// # Method
//
// Each place in the script that asks is estimated by itself. After an edit, places are matched by how their
// instructions start. The number of asks is the rehearsal's, unless an answer or a command came before them; then
// the range also covers what earlier runs made. The tokens of an ask lie between the lowest and highest average of
// an earlier run, widened where there are few asks or runs. A reused ask counts with what it first cost. For
// another model than before, the high end assumes no cache.
package estimate
