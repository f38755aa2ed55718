"use strict";

// Strings among the children become text nodes, never markup.
function populateNode(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child !== null));
  return node;
}

function createElement(tag, attributes = {}, ...children) {
  return populateNode(document.createElement(tag), attributes, children);
}

function createSvgElement(tag, attributes = {}, ...children) {
  return populateNode(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function computeMean(numbers) {
  return numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
}
