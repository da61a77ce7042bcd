// The words for this page's kind of data. Messages from the API use the reference's, and are put into these.

export const words = JSON.parse(document.body.dataset.words);

export const counted = (count, one, many) => `${count ? count.toLocaleString() : "No"} ${words[count === 1 ? one : many]}`;

// What stands in quotes or backticks, or is part of a longer name, is the user's or a setting.
const TERM = new RegExp(`(?<!\\w)'[^']*'|"[^"]*"|“[^”]*”|\`[^\`]*\`|(?<![\\w./:@-])(an? )?(${Object.keys(words).join("|")})(?![\\w/@-]|[.:]\\w)`, "gi");

export function inPageWords(message) {
  return message.replace(TERM, (found, article, term, at) => {
    const capital = /^[A-Z][a-z ]/.test(found);
    const opensSentence = /(^\s*|[.?] )$/.test(message.slice(0, at));
    if (!term || /[A-Z]/.test(found.slice(1)) || (capital && !opensSentence)) return found;
    const word = words[term.toLowerCase()];
    const phrase = article ? `${/^[aeiou]/.test(word) ? "an" : "a"} ${word}` : word;
    return capital ? phrase[0].toUpperCase() + phrase.slice(1) : phrase;
  });
}
