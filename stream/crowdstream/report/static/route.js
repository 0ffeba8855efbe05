// The address after "#" says what is shown, as in #/task?project=p&task=t, so every view can be linked to.

export function route() {
  const [, page = "", query = ""] = location.hash.match(/^#\/(\w*)\??(.*)$/) ?? [];
  return { page, params: Object.fromEntries(new URLSearchParams(query)) };
}

export function queryString(params) {
  const pairs = Object.entries(params).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  return new URLSearchParams(pairs.filter(([, value]) => (value ?? "") !== "")).toString();
}

/** Another page of the same project. */
export function link(page, params = {}) {
  return `#/${page}?${queryString({ project: route().params.project, ...params })}`;
}

/** This page with some parameters changed, back at the start of its list unless `offset` is one of them. */
export function varied(changes) {
  const { page, params } = route();
  return link(page, { ...params, offset: null, ...changes });
}
