// Runs at the end of a page, and lists what a reader would find wrong with it.
const faults = [];
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const shown = (selector, root) => all(selector, root).filter(one => one.getClientRects().length &&
    one.getBoundingClientRect().width && !hidden(one));
const hidden = element => element &&
    (getComputedStyle(element).display === 'none' || hidden(element.parentElement));
const texts = (selector, root) => shown(selector, root).map(one => one.textContent).join('; ');
const channels = colour => colour.match(/[\d.]+/g).slice(0, 3).map(value => {
    const c = value / 255;
    return c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4;
});
const luminance = ([r, g, b]) => 0.2126 * r + 0.7152 * g + 0.0722 * b;
const fillOf = pattern => getComputedStyle(pattern.firstChild).fill;
const patternOf = shape => document.querySelector(shape.getAttribute('fill').slice(4, -1));

// A box's labels follow it, each in a group of its own.
function boxOf(text) {
    let before = text.parentNode.matches('.wide, .narrow') ? text.parentNode : null;
    while (before?.matches('.wide, .narrow'))
        before = before.previousElementSibling;
    return before?.matches('rect[fill]') ? before : null;
}

function backgroundOf(element) {
    if (boxOf(element))
        return fillOf(patternOf(boxOf(element)));
    while (getComputedStyle(element).backgroundColor === 'rgba(0, 0, 0, 0)')
        element = element.parentElement;
    return getComputedStyle(element).backgroundColor;
}

function checkLegibility() {
    for (const element of shown('h1, h2, p, li, dt, dd, th, td, summary, text, small, .name')) {
        const style = getComputedStyle(element);
        const isDrawn = element.tagName === 'text';
        const pair = [isDrawn ? style.fill : style.color, backgroundOf(element)]
            .map(colour => luminance(channels(colour)) + 0.05);
        if (Math.max(...pair) / Math.min(...pair) < 4.5)
            faults.push(`faint: ${element.textContent}`);
        if (parseFloat(style.fontSize) * (isDrawn ? element.getScreenCTM().a : 1) < 11)
            faults.push(`too small: ${element.textContent}`);
    }
}

function checkLabels() {
    for (const svg of shown('svg.track, svg.panel')) {
        const frame = svg.getBoundingClientRect();
        const boxes = shown('text', svg).map(text => [text, text.getBoundingClientRect()]);
        boxes.forEach(([text, box], index) => {
            const name = text.textContent;
            if (box.left < frame.left - 2 || box.right > frame.right + 2 ||
                box.top < frame.top - 2 || box.bottom > frame.bottom + 2)
                faults.push(`cut off: ${name}`);
            for (const [other, next] of boxes.slice(index + 1))
                if (Math.min(box.right, next.right) - Math.max(box.left, next.left) > 1 &&
                    Math.min(box.bottom, next.bottom) - Math.max(box.top, next.top) > 3)
                    faults.push(`overlap: ${name} and ${other.textContent}`);
            if (boxOf(text) && box.right > boxOf(text).getBoundingClientRect().right)
                faults.push(`spills from its bar: ${name}`);
        });
        if (all('*', svg).some(shape => [...shape.attributes].some(
                attribute => /\b(nan|inf)|[\d MHVL](nan|inf)/.test(attribute.value))))
            faults.push(`not a number beside: ${svg.parentNode.textContent}`);
    }
}

function checkFit() {
    for (const element of shown('table, td, th, dd, .name, .figures, .track, .legend')) {
        const card = element.closest('.card, .verdict, main').getBoundingClientRect();
        const spills = element instanceof HTMLElement && element.scrollWidth > element.clientWidth + 1;
        if (spills || element.getBoundingClientRect().right > card.right - 8)
            faults.push(`does not fit: ${element.textContent.slice(0, 60)}`);
    }
    if (document.documentElement.scrollWidth > innerWidth)
        faults.push('the page scrolls sideways');
}

// Colour blindness leaves lightness, so two fills of one row must differ in that or in texture.
function checkInks() {
    const lightness = pattern => 116 * Math.cbrt(luminance(channels(fillOf(pattern)))) - 16;
    const texture = pattern => pattern.children[1]?.getAttribute('d');
    const sets = all('svg.track, svg.panel').map(svg => all('[fill^=url]', svg).map(patternOf));
    for (const patterns of sets.map(set => [...new Set(set)]))
        patterns.forEach((one, index) => {
            for (const other of patterns.slice(index + 1))
                if (texture(one) === texture(other) &&
                    Math.abs(lightness(one) - lightness(other)) < 10)
                    faults.push(`only hue tells ${one.id} from ${other.id}`);
        });
}

// Where each row has each ink, in the units of the chart's axis as its labels give them.
function measure(chart) {
    const milliseconds = {'µs': 1e-3, ms: 1, s: 1e3, undefined: 0};
    const ticks = shown('.ticks text', chart).map(text => {
        const [number, unit] = text.textContent.replace('−', '-').split(' ');
        const box = text.getBoundingClientRect();
        return {ms: number * milliseconds[unit], x: (box.left + box.right) / 2};
    });
    const [first, next] = ticks.length > 3 ? ticks.slice(1) : ticks;
    const timeAt = x => first.ms + (x - first.x) * (next.ms - first.ms) / (next.x - first.x);
    const meanings = all('li', chart.nextElementSibling).filter(item => item.querySelector('rect'));
    const rows = {};
    for (const row of all('.row:has(.name)', chart)) {
        const inks = rows[row.querySelector('.name').firstChild.textContent.trim()] =
            {note: texts('.name small', row)};
        for (const item of meanings) {
            const boxes = all(`[fill="${item.querySelector('rect').getAttribute('fill')}"]`, row)
                .map(shape => shape.getBoundingClientRect());
            if (boxes.length)
                inks[item.textContent] = [timeAt(Math.min(...boxes.map(box => box.left))),
                                          timeAt(Math.max(...boxes.map(box => box.right)))];
        }
        inks.deadlines = all('.deadline', row).map(line => timeAt(line.getBoundingClientRect().x));
    }
    return {
        rows,
        legend: texts('li', chart.nextElementSibling),
        caption: texts('.caption', chart.parentNode),
        share: chart.querySelector('.track').getBoundingClientRect().width / innerWidth,
    };
}

all('details').forEach(details => details.open = true);
checkLegibility();
checkLabels();
checkFit();
checkInks();
if (performance.getEntriesByType('resource').length || all('[src], [href]').length)
    faults.push('the page needs another file');
if (all('script').length !== 1)
    faults.push('the page has a script');

document.body.textContent = JSON.stringify({
    faults: [...new Set(faults)],
    dark: luminance(channels(backgroundOf(document.body))) < 0.1,
    width: innerWidth,
    headings: texts('h2, .answer summary'),
    charts: all('.chart').map(chart => chart.getAttribute('aria-label')).join('; '),
    scenes: all('[aria-label="One collection over time"]').map(measure),
    bars: all('[aria-label="Mean wall time, part by part"]').map(measure),
    panels: all('svg.panel').length,
    verdict: document.querySelector('.verdict').textContent,
});
