// Draws a study's findings and tables, from the data that shown.py makes. Vue keeps all text as text.
// A heat map is one stop for the Tab key, and the arrow keys move within it.
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

export default {
  props: { findings: Array, tables: Array },
  emits: ["cell"],
  template: `
    <div class="balance-study">
      <div class="balance-findings">
        <div v-for="sentence in findings">{{ sentence }}</div>
      </div>
      <section v-for="table in tables" :key="table.title" :aria-label="table.title">
        <h2>{{ table.title }}</h2>
        <div class="balance-scroll">
          <table :class="table.isGrid ? 'balance-grid' : 'balance-list'" @keydown="move">
            <thead><tr>
              <th v-for="heading in table.headings" scope="col" :title="heading">{{ heading }}</th>
            </tr></thead>
            <tbody><tr v-for="([name, ...entries], down) in table.rows" :key="name.text">
              <th scope="row" :title="name.text">{{ name.text }}</th>
              <td v-for="(entry, across) in entries" :key="table.isGrid ? table.headings[across + 1] : across"
                  :class="entry.bar ? 'balance-bar' : 'shade' + entry.shade">
                <svg v-if="entry.bar" aria-hidden="true">
                  <rect :class="{below: entry.bar.end < entry.bar.base, faint: entry.bar.is_faint}"
                        :x="Math.min(entry.bar.base, entry.bar.end) + '%'" y="2" height="12"
                        :width="Math.abs(entry.bar.end - entry.bar.base) + '%'"/>
                  <line class="base" :x1="entry.bar.base + '%'" :x2="entry.bar.base + '%'" y1="-4" y2="20"/>
                  <line :x1="entry.bar.low + '%'" :x2="entry.bar.high + '%'" y1="8" y2="8"/>
                </svg>
                <button v-else-if="table.canClick" :tabindex="down || across ? -1 : 0"
                        :title="describe(table, name, across, entry)"
                        :aria-label="describe(table, name, across, entry)"
                        @click="$emit('cell', {row: name.text, column: table.headings[across + 1]})"
                >{{ entry.text }}</button>
                <span v-else-if="table.isGrid" :title="describe(table, name, across, entry)">{{ entry.text }}</span>
                <template v-else>{{ entry.text }} <small v-if="entry.margin">{{ entry.margin }}</small></template>
              </td>
            </tr></tbody>
          </table>
        </div>
        <div v-if="table.note" class="balance-note">{{ table.note }}</div>
      </section>
    </div>`,
  methods: {
    describe(table, name, across, entry) {
      return `${name.text} against ${table.headings[across + 1]}: ${entry.text} ${entry.margin}`.trim();
    },
    move(event) {
      const step = STEPS[event.key];
      const cell = event.target.closest("td");
      if (!step || !cell || event.altKey) return;
      const row = event.currentTarget.rows[cell.parentElement.rowIndex + step[0]];
      row?.cells[cell.cellIndex + step[1]]?.querySelector("button")?.focus();
      event.preventDefault();
    },
  },
};
