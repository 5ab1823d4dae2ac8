// Appended to a report by browser.c. Uses the page as a reader would, and leaves what it saw in
// the title.
addEventListener('load', () => {
    const shown = () => Array.from(table.tBodies[0].rows).filter(row => !row.hidden);
    const seen = {
        fits: document.getElementById('overview').getBoundingClientRect().bottom <= innerHeight &&
            document.documentElement.scrollWidth <= innerWidth,
    };
    const input = document.getElementById('filter');
    input.value = 'asin f16';
    input.dispatchEvent(new Event('input'));
    seen.filtered = shown().map(row => row.cells[0].textContent).join();
    input.value = 'asin f32';
    input.dispatchEvent(new Event('input'));
    table.tHead.rows[0].cells[2].click();
    seen.largest = shown()[0].cells[0].textContent;
    document.querySelector('#overview a[title^="exp f32:"]').click();
    const open = Array.from(document.querySelectorAll('.case')).filter(one => one.offsetHeight > 0);
    seen.opened = open.map(one => one.querySelector('h3').textContent).join();
    document.title = JSON.stringify(seen).replaceAll('"', '');
});
