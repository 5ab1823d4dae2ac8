// What report.html does. Without it the page still shows everything, in one order.
'use strict';
const table = document.getElementById('cases');
const rows = Array.from(table.tBodies[0].rows);

// The last number of a cell such as "≥1.5 → 2e+07" or "all 2^32", or -Infinity.
function figure(text) {
    const [, number, power] = text.match(/([\d.]+(?:e[-+]?\d+)?|inf)(?:\^(\d+))?$/) || [];
    return number === undefined ? -Infinity : Number(number.replace('inf', 'Infinity')) ** (power || 1);
}

// Figures are sorted from the largest first and words from A, and a second click reverses that.
function sortBy(heading) {
    const isFigure = heading.classList.contains('figure');
    const was = heading.getAttribute('aria-sort');
    const descending = was ? was === 'ascending' : isFigure;
    const text = row => row.cells[heading.cellIndex].textContent;
    const compare = isFigure
        ? (a, b) => figure(text(a)) - figure(text(b)) || 0
        : (a, b) => text(a).localeCompare(text(b), 'en', {numeric: true});
    table.querySelector('[aria-sort]')?.removeAttribute('aria-sort');
    heading.setAttribute('aria-sort', descending ? 'descending' : 'ascending');
    table.tBodies[0].append(...rows.slice().sort((a, b) => (descending ? compare(b, a) : compare(a, b))));
}

// Keeps the rows in which every word of the query starts a word, so that f16 does not find bf16.
function filter(query) {
    const words = query.toLowerCase().split(/\s+/);
    for (const row of rows) {
        const text = Array.from(row.cells, cell => ' ' + cell.textContent).join('').toLowerCase();
        row.hidden = !words.every(word => text.includes(' ' + word) || text.includes('_' + word));
    }
    const shown = rows.filter(row => !row.hidden).length;
    document.getElementById('count').value = shown < rows.length ? `${shown} of ${rows.length}` : '';
}

// Shows the linked charts of the open case, if their files are beside the page.
function showLinkedCharts() {
    for (const link of document.getElementById(location.hash.slice(1))?.querySelectorAll('a.chart') ?? []) {
        const image = new Image();
        image.alt = link.textContent;
        image.onload = () => link.replaceChildren(image);
        image.src = link.href;
    }
}

for (const heading of table.tHead.rows[0].cells)
    heading.addEventListener('click', () => sortBy(heading));
document.getElementById('filter')?.addEventListener('input', event => filter(event.target.value));
addEventListener('hashchange', showLinkedCharts);
addEventListener('keydown', event => {
    if (event.key === 'Escape' && document.querySelector('.large .case:target'))
        location.hash = 'closed';
});
showLinkedCharts();
