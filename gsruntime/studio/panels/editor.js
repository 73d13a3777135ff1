// The text of editor.py's Editor, in CodeMirror.
//
// Each change is sent to the server with the file's name, and is kept in sessionStorage until the
// server confirms it. A text from the server never replaces an unconfirmed one. So a keystroke
// survives a switch of files, a dropped connection and the reload that follows it.
import * as CM from "nicegui-codemirror";

// Python counts characters, and JavaScript counts UTF-16 units.
const toPython = (text, offset) => [...text.slice(0, offset)].length;
const fromPython = (text, offset) =>
  /[\ud800-\udfff]/.test(text) ? [...text].slice(0, offset).join("").length : Math.min(offset, text.length);

function element(className, ...children) {
  const made = Object.assign(document.createElement("div"), { className });
  made.append(...children);
  return made;
}

function gsLanguage(words) {
  const kinds = new Map(Object.entries(words));
  // `open` has a '"' for each $"..." that has not ended, and a "{" for each brace inside one.
  function token(stream, state) {
    if (stream.sol()) state.open = "";
    if (state.inComment || (!state.open.endsWith('"') && stream.match("/*"))) {
      state.inComment = !stream.match(/^.*?\*\//);
      if (state.inComment) stream.skipToEnd();
      return "comment";
    }
    if (state.open.endsWith('"')) {
      if (stream.match(/^(?:[^"\\{]|\\.?|\{\{)+/)) return "string";
      state.open = stream.next() === "{" ? state.open + "{" : state.open.slice(0, -1);
      return "string";
    }
    if (stream.match('$"')) return (state.open += '"'), "string";
    if (state.open && stream.match("{")) return (state.open += "{"), null;
    if (state.open && stream.match("}")) return (state.open = state.open.slice(0, -1)), "string";
    if (stream.match(/^\/\/.*/)) return "comment";
    if (stream.match(/^"(?:[^"\\]|\\.)*"?/)) return "string";
    if (stream.match(/^(?:\d+[dD]\d+|\d*\.?\d+(?:[eE][+-]?\d+)?[fFdD]?)/)) return "number";
    if (stream.match(/^(?:record(?=\s+[\w$]+\s*\{)|ref(?=\s+(?!in\b)[A-Za-z_]))/)) return "keyword";
    if (stream.match(/^[\w$]+/)) return kinds.get(stream.current()) ?? (stream.peek() === "(" ? "macroName" : null);
    stream.next();
    return null;
  }
  return CM.StreamLanguage.define({
    token,
    startState: () => ({ open: "", inComment: false }),
    languageData: { commentTokens: { line: "//" } },
  });
}

// NiceGUI does not export CodeMirror's highlighting tags, so the classes go by the tokens' names.
const colours = CM.EditorView.decorations.of((view) => {
  const marks = new CM.RangeSetBuilder();
  const enter = ({ from, to, type }) => {
    if (!type.isTop) marks.add(from, to, CM.Decoration.mark({ class: `gs-${type.name}` }));
  };
  CM.syntaxTree(view.state).iterate({ ...view.viewport, enter });
  return marks.finish();
});

// The rest of a wrapped line is indented further than its start, so that the code keeps its shape.
const hangingIndents = CM.EditorView.decorations.of(({ state: { doc }, viewport }) => {
  const marks = new CM.RangeSetBuilder();
  for (let at = viewport.from; at <= viewport.to; at = doc.lineAt(at).to + 1) {
    const line = doc.lineAt(at);
    const indent = Math.min(line.text.search(/[^ ]|$/), 16) + 3;
    const style = `padding-left: calc(${indent}ch + 6px); text-indent: -${indent}ch`;
    if (!line.text.includes("\t")) marks.add(line.from, line.from, CM.Decoration.line({ attributes: { style } }));
  }
  return marks.finish();
});

const setUnderlines = CM.StateEffect.define();
const underlines = CM.StateField.define({
  create: () => CM.Decoration.none,
  update: (old, change) => change.effects.find((x) => x.is(setUnderlines))?.value ?? old.map(change.changes),
  provide: (field) => CM.EditorView.decorations.from(field),
});

class Chance extends CM.GutterMarker {
  constructor(chance) {
    super();
    this.chance = chance;
  }
  toDOM() {
    const percent = 100 * this.chance;
    const isCertain = this.chance > 1 - 1e-12;
    const text = percent > 0 && percent < 1 ? "<1" : percent > 99 && !isCertain ? ">99" : Math.round(percent);
    const made = element(isCertain ? "chance is-certain" : "chance", `${text}%`);
    made.style.setProperty("--chance", `${percent}%`);
    made.title = `The chance that this line runs is ${Number(percent.toPrecision(4))}%.`;
    return made;
  }
}
const setChances = CM.StateEffect.define();
const chances = CM.StateField.define({
  create: () => CM.RangeSet.empty,
  update: (old, change) =>
    change.effects.find((x) => x.is(setChances))?.value ?? (change.docChanged ? CM.RangeSet.empty : old),
});

const fromServer = CM.Annotation.define();
const storageKey = (file) => `unsent:${file}`;
const unsent = (file) => JSON.parse(sessionStorage.getItem(storageKey(file)));

export default {
  template: `
    <div class="editor">
      <div ref="text" class="editor-text"></div>
      <div v-if="problems.length" class="problems" aria-label="Problems">
        <button v-for="problem in problems" :class="['problem', problem.level]" @click="visit(problem)">
          <span class="quiet">{{ problem.place }}:</span> {{ problem.message }}
          <span class="quiet">{{ problem.hint }}</span>
        </button>
      </div>
    </div>`,
  props: { words: Object, most: Number },
  emits: ["edit", "ask", "visit"],
  data: () => ({ problems: [] }),
  mounted() {
    Object.assign(this, { states: new Map(), waiting: new Map(), asked: 0, language: gsLanguage(this.words) });
    this.view = new CM.EditorView({ parent: this.$refs.text, state: CM.EditorState.create({ extensions: CM.EditorView.editable.of(false) }) });
    this.resend = setInterval(() => window.socket?.connected && this.file && this.send(), 2000);
  },
  unmounted() {
    clearInterval(this.resend);
    this.view.destroy();
  },
  methods: {
    text() {
      return this.view.state.doc.toString();
    },
    newState(file, doc) {
      const help = [
        this.language,
        colours,
        hangingIndents,
        CM.EditorState.languageData.of(() => [{ autocomplete: this.complete }]),
        CM.hoverTooltip(this.hover, { hideOnChange: true }),
        CM.gutter({ class: "chances", markers: (view) => view.state.field(chances) }),
        CM.keymap.of([{ key: "Shift-Alt-f", run: () => (this.format(), true) }]),
      ];
      const extensions = [
        CM.basicSetup,
        // Tab is left to move the focus. Ctrl-] and Ctrl-[ change the indent.
        CM.indentUnit.of("  "),
        CM.EditorView.lineWrapping,
        // The list of problems appears at the bottom, and must not cover the line that is being typed.
        CM.EditorView.scrollMargins.of(() => ({ bottom: 80 })),
        CM.EditorView.contentAttributes.of({ "aria-label": `Text of ${file.split(/[\\/]/).pop()}` }),
        CM.EditorView.updateListener.of(this.updated),
        CM.EditorState.changeFilter.of(this.fits),
        underlines,
        chances,
        file.endsWith(".gs") ? help : [],
      ];
      return CM.EditorState.create({ doc, extensions });
    },
    show(file, text, line) {
      const own = unsent(file);
      if (file !== this.file) {
        if (this.file) this.states.set(this.file, [this.view.state, this.view.scrollSnapshot()]);
        const [state, scroll] = this.states.get(file) ?? [this.newState(file, own?.text ?? text), []];
        Object.assign(this, { file, problems: [] });
        this.view.setState(state);
        this.view.dispatch({ effects: [setChances.of(CM.RangeSet.empty), scroll].flat() });
      }
      this.replace(own?.text ?? text, fromServer.of(true));
      this.send();
      this.check();
      if (line) this.jump(this.view.state.doc.line(Math.max(1, Math.min(line, this.view.state.doc.lines))).from);
    },
    // Only the part that differs is replaced, so that the cursor stays where it is.
    replace(text, ...annotations) {
      const old = this.text();
      if (old === text) return;
      const most = Math.min(old.length, text.length);
      let from = 0, kept = 0;
      while (from < most && old[from] === text[from]) from++;
      while (kept < most - from && old.at(-1 - kept) === text.at(-1 - kept)) kept++;
      const changes = { from, to: old.length - kept, insert: text.slice(from, text.length - kept) };
      this.view.dispatch({ changes, annotations: [...annotations, CM.isolateHistory.of("full")] });
    },
    fits(change) {
      const fits = change.newDoc.length <= Math.max(this.most, change.startState.doc.length);
      if (!fits) Quasar.Notify.create(`That would make the text longer than ${this.most.toLocaleString()} characters.`);
      return fits;
    },
    updated(update) {
      if (!update.docChanged || update.transactions.some((x) => x.annotation(fromServer))) return;
      // Changes that overlap in time form one `run`. `base` is the last text that the server confirmed.
      const { run, base } = unsent(this.file) ?? { run: Math.random(), base: update.startState.doc.toString() };
      const edit = { file: this.file, text: this.text().toWellFormed(), base, run, id: Math.random() };
      if (window.socket.connected) this.$emit("edit", edit);
      sessionStorage.setItem(storageKey(this.file), JSON.stringify(edit));
      this.check();
    },
    send() {
      const keys = Object.keys(sessionStorage).filter((key) => key.startsWith(storageKey("")));
      for (const key of keys) this.$emit("edit", JSON.parse(sessionStorage.getItem(key)));
    },
    confirm(file, id, text) {
      const edit = unsent(file);
      if (edit?.id === id) sessionStorage.removeItem(storageKey(file));
      else if (edit) sessionStorage.setItem(storageKey(file), JSON.stringify({ ...edit, base: text }));
    },
    // Gives null if the text has changed by the time that the answer comes.
    async ask(kind, offset = 0) {
      const [id, file, doc, text] = [++this.asked, this.file, this.view.state.doc, this.text()];
      this.$emit("ask", { id, kind, file, offset: toPython(text, offset) });
      const answer = await new Promise((resolve) => this.waiting.set(id, resolve));
      return doc === this.view.state.doc ? answer : null;
    },
    answer(id, answer) {
      this.waiting.get(id)?.(answer);
      this.waiting.delete(id);
    },
    check() {
      clearTimeout(this.checkTimer);
      if (this.file?.endsWith(".gs")) this.checkTimer = setTimeout(async () => this.mark(await this.ask("problems")), 60);
    },
    mark(problems) {
      if (!problems) return;
      const text = this.text();
      this.problems = problems.map((x) => ({ ...x, from: fromPython(text, x.start), to: fromPython(text, x.end) }));
      const marks = this.problems.flatMap(({ from, to, level }) => {
        // A problem with no width, such as a missing semicolon, is shown on the character before.
        if (!text.slice(from, to).trim()) [from, to] = [text.slice(0, from).trimEnd().length - 1, from];
        return from >= 0 && from < to ? [CM.Decoration.mark({ class: `underline ${level}` }).range(from, to)] : [];
      });
      this.view.dispatch({ effects: setUnderlines.of(CM.Decoration.set(marks, true)) });
    },
    visit(problem) {
      if (problem.elsewhere) this.$emit("visit", problem.elsewhere);
      else this.jump(Math.min(problem.from, this.view.state.doc.length));
    },
    jump(anchor) {
      this.view.dispatch({ selection: { anchor }, effects: CM.EditorView.scrollIntoView(anchor, { y: "center" }) });
      this.view.focus();
    },
    async complete(context) {
      if (!context.explicit && !context.matchBefore(/(?:\b[A-Za-z_][\w$]*|[A-Za-z_)\]]\w*\.)$/)) return null;
      const found = await this.ask("completions", context.pos);
      if (!found?.length) return null;
      const options = found.map((x) => ({ label: x.name, detail: x.detail, info: x.comment || undefined }));
      return { from: fromPython(this.text(), found[0].start), options, validFor: /^[\w$]*$/ };
    },
    async hover(view, pos) {
      const help = await this.ask("hover", pos);
      const here = this.problems.filter((x) => x.from <= pos && pos <= x.to);
      const parts = here.map((x) => element(x.level, `${x.message} ${x.hint}`));
      if (help) parts.push(element("mono", help.code), element("quiet", help.comment));
      const word = view.state.wordAt(Math.min(pos, view.state.doc.length)) ?? { from: pos, to: pos };
      return parts.length ? { pos: word.from, end: word.to, create: () => ({ dom: element("hover", ...parts) }) } : null;
    },
    async format() {
      const text = await this.ask("format");
      if (text !== null) this.replace(text);
    },
    margin(file, byLine) {
      if (file !== this.file || unsent(file)) return;
      const doc = this.view.state.doc;
      const lines = byLine.filter(([line]) => line >= 1 && line <= doc.lines);
      const marks = lines.map(([line, chance]) => new Chance(chance).range(doc.line(line).from));
      this.view.dispatch({ effects: setChances.of(CM.RangeSet.of(marks, true)) });
    },
  },
};
