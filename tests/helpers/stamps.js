// Runs before the page. It stamps each drawing that the server sends with the request that made it, so a test can
// tell which inputs a result belongs to without asking the page's own scripts.
{
  const [send, requests] = [window.fetch.bind(window), new Map()];
  let uploaded;

  function stamped(event, id, number) {
    const data = event.match(/^event: generating\ndata: (.*)$/s)?.[1];
    if (!data) return event;
    const values = JSON.parse(data);
    const stamp = document.createElement("i");
    stamp.dataset.stamp = JSON.stringify({ id, number, ...requests.get(id) });
    stamp.hidden = true;
    for (const key of ["html", "tree", "home"]) if (values[0][key]) values[0][key] += stamp.outerHTML;
    return `event: generating\ndata: ${JSON.stringify(values)}`;
  }

  window.fetch = async (address, options) => {
    const [, job, id] = String(address).match(/call\/(on_\w+)(?:\/(\w+))?$/) ?? [];
    if (options?.body instanceof FormData) uploaded = await options.body.get("files").text();
    const pastedText = uploaded;
    const response = await send(address, options);
    if (!job || !response.ok) return response;
    if (!id) {
      const [request, file] = JSON.parse(options.body).data;
      const source = request.pasted ? { request: { ...request, prose: pastedText } } : { request, file: file?.orig_name };
      requests.set((await response.clone().json()).event_id, source);
      return response;
    }
    let [unread, number] = ["", 0];
    const stamping = new TransformStream({
      transform(text, output) {
        const events = (unread + text).split("\n\n");
        unread = events.pop();
        for (const event of events) output.enqueue(`${stamped(event, id, number++)}\n\n`);
      },
    });
    const text = response.body.pipeThrough(new TextDecoderStream());
    return new Response(text.pipeThrough(stamping).pipeThrough(new TextEncoderStream()));
  };

  function isInColour(element) {
    for (let box = element; box; box = box.parentElement) {
      if (getComputedStyle(box).filter.includes("grayscale")) return false;
    }
    return element.checkVisibility();
  }

  function onScreen(tab, name) {
    const control = tab.querySelector(`[name="${name}"]:not([type=radio]:not(:checked))`);
    return control && String(control.type === "checkbox" ? control.checked : control.value);
  }

  /** Gives the number of results in full colour, and how each that does not belong to the screen differs from it. */
  window.checkResults = (tab) => {
    const stamps = [...tab.querySelectorAll("[data-stamp]")].filter((stamp) => isInColour(stamp.parentElement));
    const [faults, updates] = [[], new Map()];
    for (const stamp of stamps) {
      const { id, number, request, file } = JSON.parse(stamp.dataset.stamp);
      const [place, exchange] = [stamp.closest("[id]").id, stamp.closest(".exchange")];
      if (exchange) {
        const asked = request.messages.findLast(({ role }) => role === "user").content;
        if ((exchange.querySelector(".question")?.textContent ?? asked) !== asked) faults.push(`a reply to ${asked}`);
        continue;
      }
      for (const [name, value] of Object.entries(request)) {
        const shown = onScreen(tab, name);
        if (shown !== null && shown !== String(value ?? "")) faults.push(`${place}: ${name} is ${shown}, not ${value}`);
      }
      if (file && !tab.textContent.includes(file)) faults.push(`${place} is about ${file}`);
      const running = tab.querySelector('[data-state="running"]');
      if (!running && (updates.get(id) ?? number) !== number) faults.push(`${place} is of another moment of its run`);
      updates.set(id, number);
    }
    return [stamps.length, faults];
  };
}
