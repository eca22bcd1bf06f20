// Places the blocks of a control-flow graph on a grid, as a history of commits is drawn.
//
// Blocks come in an order in which only a loop's back edges point backwards. A block's row is its longest
// distance from the entry. The first edge to a block reserves a column, its lane, all the way down to it,
// and later edges join that lane, so no edge ever crosses a block. Back edges climb in tracks at the left.

function layOut(successorsOf) {
  const places = successorsOf.map(() => ({ row: 0, lane: -1, column: 0, track: -1 }));
  const forward = successorsOf.map((successors, block) => successors.filter((to) => to > block));
  const rows = [];
  forward.forEach((successors, block) => {
    (rows[places[block].row] ??= []).push(block);
    for (const to of successors) places[to].row = Math.max(places[to].row, places[block].row + 1);
  });

  const busy = [true];
  if (places.length) places[0].lane = 0;
  for (const blocks of rows) {
    blocks.sort((a, b) => places[a].lane - places[b].lane);
    for (const place of blocks.map((block) => places[block])) {
      busy[place.lane] = false;
      place.column = place.lane;
      while (place.column > 0 && !busy[place.column - 1]) place.column--;
      busy[place.column] = true;
    }
    for (const block of blocks) busy[places[block].column] = false;
    // Two rounds of one edge each: the longer keeps the block's column, so nested code stands to the right.
    for (const block of [...blocks, ...blocks]) {
      const fresh = forward[block].map((to) => places[to]).filter((place) => place.lane < 0);
      const [farthest] = fresh.sort((a, b) => b.row - a.row);
      if (!farthest) continue;
      farthest.lane = places[block].column;
      while (busy[farthest.lane]) farthest.lane++;
      busy[farthest.lane] = true;
    }
  }
  return { places, rows: rows.length, columns: busy.length, tracks: assignTracks(successorsOf, places) };
}

/** Gives each loop's header a track outside those of the shorter loops that it overlaps. */
function assignTracks(successorsOf, places) {
  const bottoms = new Map();
  successorsOf.forEach((successors, block) => {
    for (const header of successors.filter((to) => to <= block)) {
      bottoms.set(places[header], Math.max(bottoms.get(places[header]) ?? 0, places[block].row));
    }
  });
  const spans = [...bottoms].map(([place, bottom]) => {
    return { place, top: Math.min(place.row, bottom), bottom: Math.max(place.row, bottom) };
  });
  const taken = []; // by row: how many tracks
  let tracks = 0;
  for (const { place, top, bottom } of spans.sort((a, b) => a.bottom - a.top - (b.bottom - b.top))) {
    place.track = 0;
    for (let row = top; row <= bottom; row++) place.track = Math.max(place.track, taken[row] ?? 0);
    for (let row = top; row <= bottom; row++) taken[row] = place.track + 1;
    tracks = Math.max(tracks, place.track + 1);
  }
  return tracks;
}
