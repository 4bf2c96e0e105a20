"use strict";(self.rspackChunkdeerflow_nb=self.rspackChunkdeerflow_nb||[]).push([["n"],{p(e,t,n){var a=n("I"),r=n.n(a),l=n("T"),o=(n.n(l))()(r());o.push([e.id,`/* Buttons, fields and messages. Every colour is the theme's. */

.jp-Button.dfs-button {
  flex: none;
  max-width: 100%;
  min-height: 24px;
  padding: 2px 10px;
  border: var(--jp-border-width) solid var(--jp-border-color1);
  border-radius: var(--jp-border-radius);
  background: var(--jp-layout-color1);
  color: var(--jp-ui-font-color1);
  font: inherit;
  overflow-wrap: anywhere;
  cursor: pointer;
}
.jp-Button.dfs-button:hover {
  background: var(--jp-layout-color2);
}
.jp-Button.dfs-primary,
.jp-Button.dfs-primary:hover {
  border-color: transparent;
  background: var(--jp-accept-color-normal, var(--jp-brand-color1));
  color: var(--jp-accept-color-foreground, white);
}
.jp-Button.dfs-primary:hover:enabled {
  background: var(--jp-accept-color-hover, var(--jp-brand-color0));
}
.jp-Button.dfs-icon-button {
  display: flex;
  flex: none;
  align-items: center;
  justify-content: center;
  width: 24px;
  height: 24px;
  padding: 0;
  border: 0;
  background: none;
  cursor: pointer;
}
.jp-Button.dfs-icon-button:hover {
  background: var(--jp-layout-color2);
}
.dfs-row:hover .jp-Button.dfs-icon-button:hover {
  background: var(--jp-layout-color3);
}
.dfs button:disabled {
  opacity: 0.5;
  cursor: default;
}
:is(.dfs, .dfs-fix) :is(button, a, summary, select, [type="checkbox"]):focus-visible {
  outline: 2px solid var(--jp-brand-color1);
  outline-offset: -2px;
}
.dfs :is(button.dfs-primary, input[type="checkbox"]):focus-visible {
  outline-offset: 1px;
}
.dfs-link {
  padding: 0;
  border: 0;
  background: none;
  color: var(--jp-content-link-color);
  font: inherit;
  cursor: pointer;
}
.dfs-buttons {
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 6px;
}
.dfs .jp-switch {
  flex: none;
  height: 24px;
  padding: 0 2px;
  background: none;
  cursor: pointer;
}
.dfs .jp-switch-track {
  margin: 0;
}
.dfs .jp-switch[aria-checked="true"] .jp-switch-track {
  background: var(--jp-brand-color1);
}

.dfs-field {
  display: flex;
  flex-direction: column;
  gap: 3px;
}
.dfs-input,
.dfs .jp-HTMLSelect.jp-DefaultStyle select,
.dfs .dfs-search input {
  width: 100%;
  min-height: 26px;
  padding: 3px 7px;
  border: var(--jp-border-width) solid var(--jp-input-border-color);
  border-radius: var(--jp-border-radius);
  background: var(--jp-layout-color1);
  box-shadow: none;
  color: var(--jp-ui-font-color1);
  font: inherit;
  resize: vertical;
}
.dfs .jp-HTMLSelect {
  min-width: 0;
}
.dfs .jp-HTMLSelect.jp-DefaultStyle select {
  height: 26px;
  padding: 0 24px 0 7px;
  text-overflow: ellipsis;
}
.dfs .dfs-search input {
  padding-right: 28px;
}
.dfs .dfs-search {
  margin: 8px 12px 4px;
}
.dfs .dfs-search .jp-InputGroupAction {
  padding: 5px;
}
.dfs-input:focus,
.dfs .dfs-search input:focus {
  border-color: var(--jp-brand-color1);
  outline: none;
  box-shadow: none;
}
.dfs :is(input, textarea)::placeholder {
  color: var(--jp-ui-font-color2);
  font-size: inherit;
  opacity: 0.8;
  text-transform: none;
}
.dfs-check {
  display: flex;
  flex: none;
  align-items: center;
  gap: 5px;
  cursor: pointer;
}
.dfs-check input {
  margin: 0;
  accent-color: var(--jp-brand-color1);
}

.dfs .dfs-notice {
  margin: 8px 12px;
  padding: 1px 0 1px 8px;
  border-left: 3px solid var(--jp-border-color1);
  white-space: pre-line;
}
.dfs .dfs-info {
  color: var(--jp-ui-font-color2);
}
.dfs .dfs-success {
  border-color: var(--jp-success-color1);
}
.dfs .dfs-warning {
  border-color: var(--jp-warn-color1);
}
.dfs .dfs-error {
  border-color: var(--jp-error-color1);
}
.dfs .dfs-empty {
  margin: 8px 12px;
  color: var(--jp-ui-font-color2);
}
.dfs .dfs-placeholder {
  margin: 24px 16px 12px;
  text-align: center;
}
.dfs-placeholder h3 {
  margin: 0 0 6px;
  color: var(--jp-ui-font-color1);
  font-size: var(--jp-ui-font-size2);
  font-weight: 400;
}
/* A quick answer never shows it. */
.dfs-loading {
  animation: dfs-appear 0.2s 0.3s backwards;
}
@keyframes dfs-appear {
  from {
    opacity: 0;
  }
}

.dfs-dot {
  display: inline-block;
  flex: none;
  width: 8px;
  height: 8px;
  border-radius: 50%;
  background: var(--jp-layout-color3);
}
.dfs-dot[data-status="completed"] {
  background: var(--jp-success-color1);
}
.dfs-dot[data-status="running"] {
  background: var(--jp-brand-color1);
}
.dfs-dot:is([data-status="waiting"], [data-status="limit"]) {
  background: var(--jp-warn-color1);
}
.dfs-dot:is([data-status="failed"], [data-status="killed"]) {
  background: var(--jp-error-color1);
}
`,""]),n.d(t,{},{A:o})},b(e,t,n){var a=n("I"),r=n.n(a),l=n("T"),o=(n.n(l))()(r());o.push([e.id,`/* The panel, its tabs, sections and lists. */

.dfs {
  display: flex;
  flex-direction: column;
  min-width: var(--jp-sidebar-min-width, 250px);
  background: var(--jp-layout-color1);
  color: var(--jp-ui-font-color1);
  font: var(--jp-ui-font-size1) / 1.4 var(--jp-ui-font-family);
  overflow-wrap: anywhere;
  container-type: inline-size;
}
[data-jp-theme-light="false"] .dfs {
  color-scheme: dark;
}
.dfs * {
  box-sizing: border-box;
}
.dfs [hidden] {
  display: none;
}
.dfs :where(p, ul, ol, dl, dd, pre) {
  margin: 0;
}
.dfs :where(ul, ol):where(:not(.dfs-answer *)) {
  padding: 0;
  list-style: none;
}
.dfs small {
  color: var(--jp-ui-font-color2);
  font-size: calc(var(--jp-ui-font-size1) - 1.5px);
}
.dfs small:empty {
  display: none;
}
.dfs code,
.dfs pre {
  font: calc(var(--jp-ui-font-size1) - 1px) / 1.4 var(--jp-code-font-family);
}
.dfs pre {
  max-height: 20em;
  padding: 6px 8px;
  overflow: auto;
  background: var(--jp-cell-editor-background);
  white-space: pre-wrap;
}
.dfs-clipped {
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}

.dfs-tabs {
  display: flex;
  flex: none;
  border-bottom: var(--jp-border-width) solid var(--jp-border-color1);
  overflow-x: auto;
}
.dfs-tabs button {
  position: relative;
  flex: auto;
  height: 31px;
  padding: 0 3px;
  border: 0;
  background: none;
  color: var(--jp-ui-font-color2);
  font: inherit;
  white-space: nowrap;
  cursor: pointer;
}
.dfs-tabs button:hover {
  background: var(--jp-layout-color2);
}
.dfs-tabs [aria-selected="true"] {
  box-shadow: inset 0 -2px var(--jp-brand-color1);
  color: var(--jp-ui-font-color0);
}
@container (max-width: 300px) {
  .dfs-tabs button {
    padding: 0 2px;
    font-size: var(--jp-ui-font-size0);
  }
}
.dfs-tabs [data-waiting="true"]::after,
.lm-TabBar-tab.dfs-tab-waiting::after {
  content: "";
  position: absolute;
  top: 3px;
  right: 0;
  width: 7px;
  height: 7px;
  border-radius: 50%;
  background: var(--jp-warn-color1);
}
.lm-TabBar-tab.dfs-tab-waiting {
  position: relative;
}
.lm-TabBar-tab.dfs-tab-waiting::after {
  top: 8px;
  right: 3px;
  width: 9px;
  height: 9px;
}

#dfs-body {
  flex: 1;
  min-height: 0;
}
.dfs-page {
  height: 100%;
  padding-bottom: 12px;
  overflow: hidden auto;
}
.dfs-block {
  display: flex;
  flex-direction: column;
  gap: 8px;
  padding: 10px 12px;
}
.dfs-block > .dfs-button {
  align-self: flex-start;
}
.dfs .dfs-block :is(.dfs-notice, .dfs-empty),
.dfs .dfs-question .dfs-notice {
  margin: 0;
}

.dfs-page-header,
.dfs-section > header {
  display: flex;
  align-items: center;
  min-height: 28px;
  padding-right: 8px;
  border-block: var(--jp-border-width) solid var(--jp-border-color2);
  margin-top: -1px;
}
.dfs-page-header {
  position: sticky;
  z-index: 1;
  top: -1px;
  gap: 2px;
  min-height: 33px;
  padding-left: 2px;
  background: var(--jp-layout-color1);
}
.dfs-page-header h2 {
  flex: 1;
  margin: 0;
  overflow: hidden;
  font: inherit;
  font-weight: 600;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.dfs-section > div {
  padding-bottom: 6px;
}
.dfs-section h3:has(button) {
  display: flex;
  flex: 1;
  margin: 0;
}
.dfs-section h3 button {
  display: flex;
  flex: 1;
  align-items: center;
  gap: 2px;
  height: 26px;
  padding: 0 4px;
  border: 0;
  background: none;
  color: inherit;
  font: 600 var(--jp-ui-font-size0) var(--jp-ui-font-family);
  letter-spacing: 1px;
  text-transform: uppercase;
  cursor: pointer;
}
.dfs-section > header .dfs-check {
  padding-right: 4px;
  color: var(--jp-ui-font-color2);
}
.dfs-section > div > h4 {
  margin: 8px 12px 2px;
  color: var(--jp-ui-font-color2);
  font-size: var(--jp-ui-font-size0);
  font-weight: 600;
}

.dfs-row {
  display: flex;
  align-items: center;
  padding-right: 8px;
}
.dfs-row:hover {
  background: var(--jp-layout-color2);
}
.dfs .dfs-row-main {
  display: flex;
  flex: 1;
  gap: 8px;
  min-width: 0;
  padding: 4px 4px 4px 12px;
  border: 0;
  background: none;
  color: inherit;
  font: inherit;
  text-align: left;
  text-decoration: none;
}
:is(a, button).dfs-row-main {
  cursor: pointer;
}
.dfs-row-main > .dfs-dot {
  margin-top: 5px;
}
.dfs-row-icon {
  flex: none;
  height: 16px;
  margin-top: 1px;
}
.dfs-row-text {
  min-width: 0;
}
.dfs-row-text > * {
  display: block;
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.dfs-wrap > * {
  white-space: normal;
}
.dfs-row-tools {
  display: flex;
}
/* Squeezed rather than removed, so that Tab and screen readers still reach them. */
@media (hover: hover) {
  .dfs-row:not(:hover, :focus-within) .dfs-row-tools {
    width: 0;
    overflow: hidden;
  }
}
`,""]),n.d(t,{},{A:o})},Y(e,t,n){var a=n("I"),r=n.n(a),l=n("T"),o=(n.n(l))()(r());o.push([e.id,`/* The composer, runs, schedules, and the offer under a failed cell. */

.dfs-composer {
  border: var(--jp-border-width) solid var(--jp-input-border-color);
  border-radius: var(--jp-border-radius);
  background: var(--jp-layout-color1);
}
.dfs-composer:has(textarea:focus) {
  border-color: var(--jp-brand-color1);
}
.dfs-composer[data-hovering="true"] {
  outline: 2px dashed var(--jp-brand-color1);
}
.dfs-prompt {
  position: relative;
}
.dfs-prompt textarea {
  display: block;
  width: 100%;
  min-height: 88px;
  max-height: 40vh;
  padding: 7px 8px;
  border: 0;
  outline: none;
  background: none;
  color: inherit;
  font: inherit;
  resize: none;
  field-sizing: content;
}
.dfs-composer-bar {
  display: flex;
  align-items: center;
  gap: 2px;
  padding: 4px;
}
.dfs .dfs-composer-bar .jp-HTMLSelect {
  margin-right: auto;
}
.dfs .dfs-composer-bar .jp-HTMLSelect.jp-DefaultStyle select {
  border-color: transparent;
  color: var(--jp-ui-font-color2);
}
.dfs-composer-foot {
  display: flex;
  align-items: center;
  justify-content: space-between;
  gap: 8px;
}
.dfs-composer-foot small {
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.dfs .dfs-chips {
  display: flex;
  flex-wrap: wrap;
  gap: 4px;
  padding: 0 6px 2px;
}
.dfs-chips li {
  display: flex;
  align-items: center;
  max-width: 100%;
  padding-left: 6px;
  border-radius: var(--jp-border-radius);
  background: var(--jp-layout-color2);
}
.dfs-chips li > span {
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.dfs-chips .jp-Button.dfs-icon-button {
  width: 22px;
  height: 22px;
}

#dfs-suggestions {
  position: absolute;
  z-index: 2;
  inset: 100% -1px auto;
  max-height: 220px;
  overflow-y: auto;
  border: var(--jp-border-width) solid var(--jp-border-color1);
  background: var(--jp-layout-color1);
  box-shadow: var(--jp-elevation-z4);
}
#dfs-suggestions > div {
  display: flex;
  align-items: center;
  gap: 6px;
  padding: 3px 8px;
  white-space: nowrap;
  cursor: pointer;
}
#dfs-suggestions > div > * {
  flex: none;
  max-width: 85%;
  overflow: hidden;
  text-overflow: ellipsis;
}
#dfs-suggestions > div > small {
  flex: 1;
  text-align: right;
}
#dfs-suggestions > :is(:hover, [aria-selected="true"]) {
  background: var(--jp-layout-color2);
}
#dfs-suggestions > [aria-selected="true"] {
  box-shadow: inset 2px 0 var(--jp-brand-color1);
}

.dfs-nested {
  margin-top: -4px;
  padding: 0 12px 10px 28px;
}
.dfs-nested > small {
  display: block;
}
.dfs-nested .dfs-activity {
  margin-top: 6px;
}
.dfs-activity {
  display: flex;
  flex-direction: column;
  gap: 6px;
}
.dfs-activity:empty {
  display: none;
}
.dfs-question {
  display: flex;
  flex-direction: column;
  gap: 6px;
  padding: 2px 0 2px 8px;
  border-left: 3px solid var(--jp-warn-color1);
}
.dfs-question > p,
.dfs-asked {
  max-height: 16em;
  overflow-y: auto;
  white-space: pre-wrap;
}
.dfs-asked {
  color: var(--jp-ui-font-color0);
  font-weight: 500;
}
.dfs-todos li {
  position: relative;
  padding-left: 16px;
}
.dfs-todos li::before {
  content: "○";
  position: absolute;
  left: 0;
  color: var(--jp-ui-font-color2);
}
.dfs-todos [data-status="in_progress"]::before {
  content: "◐";
  color: var(--jp-brand-color1);
}
.dfs-todos [data-status="completed"] {
  color: var(--jp-ui-font-color2);
}
.dfs-todos [data-status="completed"]::before {
  content: "✓";
  color: var(--jp-success-color1);
}
.dfs-lanes li {
  display: grid;
  grid-template-columns: 8px minmax(0, 1fr) auto;
  align-items: center;
  gap: 0 8px;
  padding: 3px 0;
  border-top: var(--jp-border-width) solid var(--jp-border-color2);
}
.dfs-lanes li > :last-child {
  grid-column: 2 / -1;
}

.dfs .dfs-answer {
  padding: 10px 12px 4px;
  overflow-x: auto;
  font-size: var(--jp-ui-font-size1);
}
.dfs .dfs-answer > * {
  margin-bottom: 8px;
}
.dfs .dfs-answer :is(h1, h2, h3, h4) {
  margin: 10px 0 4px;
  font-size: 1.1em;
  font-weight: 600;
}
.dfs .dfs-answer :is(ul, ol) {
  padding-left: 20px;
}
.dfs .dfs-answer pre {
  margin: 8px 0;
}
.dfs .dfs-answer table {
  margin-inline: 0;
  overflow-wrap: normal;
  table-layout: auto;
}
.dfs .dfs-answer img {
  max-width: 100%;
  height: auto;
}
.dfs .dfs-answer .df-table {
  overflow-x: auto;
}
.dfs .dfs-answer .df-references {
  color: var(--jp-ui-font-color2);
  font-size: var(--jp-ui-font-size0);
}
.dfs .dfs-answer .df-traced {
  color: inherit;
  text-decoration: underline dotted var(--jp-brand-color1);
  text-underline-offset: 3px;
}
.dfs .dfs-answer .df-untraced {
  padding: 0 2px;
  background: color-mix(in srgb, var(--jp-warn-color1) 30%, transparent);
  color: inherit;
}

.dfs-timeline summary {
  display: grid;
  grid-template-columns: 8px minmax(0, 1fr) auto;
  align-items: center;
  gap: 2px 8px;
  padding: 4px 12px;
  cursor: pointer;
}
.dfs-timeline summary::-webkit-details-marker {
  display: none;
}
.dfs-timeline summary:hover {
  background: var(--jp-layout-color2);
}
.dfs-timeline b {
  color: var(--jp-ui-font-color2);
  font-weight: 400;
}
.dfs-timeline details > :not(summary) {
  display: block;
  margin: 0 12px 6px 28px;
}
.dfs-timeline .dfs-output {
  border-left: 2px solid var(--jp-border-color2);
  background: none;
}
.dfs-bar {
  grid-column: 2 / -1;
  height: 3px;
  overflow: hidden;
  background: var(--jp-layout-color2);
}
.dfs-bar > span {
  display: block;
  min-width: 2px;
  height: 100%;
  background: var(--jp-brand-color1);
}
.dfs-bar[data-kind="model"] > span {
  background: var(--jp-layout-color4);
}

.dfs pre.dfs-document {
  max-height: none;
  padding: 10px 12px;
  background: none;
}
.dfs-tools {
  margin-left: 12px;
  border-left: 2px solid var(--jp-border-color2);
}
.dfs-facts {
  display: grid;
  grid-template-columns: max-content minmax(0, 1fr);
  gap: 3px 10px;
}
.dfs-facts dt,
.dfs-preview ol {
  color: var(--jp-ui-font-color2);
}
.dfs-preview {
  padding-left: 8px;
  border-left: 3px solid var(--jp-brand-color1);
  font-variant-numeric: tabular-nums;
}

.dfs-fix {
  padding: 6px 0 2px calc(var(--jp-cell-prompt-width) + var(--jp-cell-collapser-width));
  font: var(--jp-ui-font-size1) var(--jp-ui-font-family);
}
.dfs-fix .jp-Button.dfs-button {
  display: flex;
  align-items: center;
  gap: 6px;
}
@media print {
  .dfs-fix {
    display: none;
  }
}
`,""]),n.d(t,{},{A:o})},J(e,t,n){let a;n.r(t),n.d(t,{default:()=>tW});var r=n("X"),l=n("v"),o=n("P"),i=n("L"),s=n("W"),c=n("l"),d=n.n(c),u=n("r"),m=n.n(u),p=n("Ja"),f=n.n(p),h=n("a"),b=n.n(h),g=n("V"),E=n.n(g),w=n("Gy"),v=n.n(w),y=n("p"),x={};x.styleTagTransform=v(),x.setAttributes=b(),x.insert=f().bind(null,"head"),x.domAPI=m(),x.insertStyleElement=E(),d()(y.A,x),y.A&&y.A.locals&&y.A.locals;var k=n("b"),j={};j.styleTagTransform=v(),j.setAttributes=b(),j.insert=f().bind(null,"head"),j.domAPI=m(),j.insertStyleElement=E(),d()(k.A,j),k.A&&k.A.locals&&k.A.locals;var S=n("Y"),C={};C.styleTagTransform=v(),C.setAttributes=b(),C.insert=f().bind(null,"head"),C.domAPI=m(),C.insertStyleElement=E(),d()(S.A,C),S.A&&S.A.locals&&S.A.locals;var T=n("C"),$=n("N"),N=n.n($);class I{current;listeners=new Set;constructor(e){this.current=e}get=()=>this.current;set(e){if(e!==this.current)for(let t of(this.current=e,this.listeners))t()}watch=e=>(this.listeners.add(e),()=>this.listeners.delete(e))}function A(e){return(0,$.useSyncExternalStore)(e.watch,e.get)}var _=n("Z"),F=n("g");function M(e,t){return`${e.toLocaleString()} ${t}${1===e?"":"s"}`}function D(e){return e<1024?M(e,"byte"):e<1048576?`${Math.round(e/1024)} KB`:`${Number((e/1048576).toFixed(1))} MB`}function P(e){let t=Math.max(0,Math.round(e));if(t<60)return`${t} s`;let n=Math.floor(t/60);return n<60?`${n} min ${t%60} s`:`${Math.floor(n/60)} h ${n%60} min`}function O(e){return o.Time.formatHuman(new Date(1e3*e))}function R(e,t){return new Date(e).toLocaleString([],{weekday:"short",day:"numeric",month:"short",year:"numeric",hour:"2-digit",minute:"2-digit",timeZone:t})}function L(e,t){return e?z(M(e,"token"),t?`$${t.toFixed(t<.1?4:2)}`:""):""}function q(e){let t=L(e.input_tokens+e.output_tokens,e.cost);return t&&e.estimated?`about ${t}`:t}function z(...e){return e.filter(Boolean).join(" \xb7 ")}function B(e){return e.split(/[\\/]/).at(-1)??e}function G(e){return o.URLExt.join(e.baseUrl,"deerflow/api")}function H(e,t){return F.A({baseUrl:G(e),fetch:async function(n){let{method:a,headers:r,signal:l}=n,o=new URL(n.url);for(let[e,n]of Object.entries(t))o.searchParams.set(e,n);let i="GET"===a||"DELETE"===a?null:await n.blob(),s=await _.ServerConnection.makeRequest(o.href,{method:a,headers:r,body:i,signal:l},e);if(!s.ok)throw Error(await async function(e){let t=await e.json().catch(()=>null);return t?.message?t.message:404===e.status?"The DeerFlow server extension is not running. Restart Jupyter, or check `jupyter server extension list`.":`The Jupyter server answered ${e.status} ${e.statusText}. Its log may say why.`}(s));return s}})}async function W(e){return(await e).data}async function U(e,t){let n=(await W(e.GET("/setup"))).max_upload_bytes;if(t.size>n)throw Error(`${t.name} is over the upload limit of ${D(n)}.`);return{body:"",bodySerializer:()=>t,headers:{"Content-Type":"application/octet-stream"}}}function K(e){return e instanceof _.ServerConnection.NetworkError?"The Jupyter server cannot be reached. Check that it is running.":e instanceof Error?e.message:String(e)}class J{visible;list=new I(null);problem=new I("");api;following=new AbortController;constructor(e,t){this.visible=t,this.api=H(e,{no_track_activity:"1"}),t.watch(this.restart),document.addEventListener("visibilitychange",this.restart)}restart=()=>{this.following.abort(),this.following=new AbortController,document.hidden||this.follow(this.following.signal)};async follow(e){let t=0;for(;!e.aborted;){try{await (this.visible.get()?this.stream(e):this.poll(e)),t=0}catch(n){if(e.aborted)return;this.problem.set(K(n)),t=this.visible.get()?0:Math.min(t+1,6)}await new Promise(e=>setTimeout(e,5e3*2**t))}}async poll(e){let t=await W(this.api.GET("/runs",{params:{query:{limit:10}},signal:e}));this.receive(t)}async stream(e){let{response:t}=await this.api.GET("/runs/stream",{params:{query:{limit:30}},parseAs:"stream",signal:e}),n=T.C({onEvent:({event:e,data:t})=>"runs"===e&&this.receive(JSON.parse(t))}),a=new WritableStream({write:e=>n.feed(e)});await t.body?.pipeThrough(new TextDecoderStream).pipeTo(a)}receive(e){this.problem.set(""),this.list.set(e)}}let V=["Ask","Runs","Threads","Schedules","Capabilities"],Y="deerflow-nb:view";class Z{view=new I(V.find(e=>e===sessionStorage.getItem(Y))??"Ask");pages=new I([]);show(e){sessionStorage.setItem(Y,e),this.pages.set([]),this.view.set(e)}open(e,t=""){this.pages.set([...this.pages.get(),{kind:e,id:t}])}back=()=>this.pages.set(this.pages.get().slice(0,-1))}var Q=n("y"),X=n("Pf");function ee({primary:e,...t}){return(N()).createElement(X.Button,{type:"button",className:`dfs-button ${e?"dfs-primary":""}`,...t})}function et({icon:e,label:t,...n}){return(N()).createElement(X.Button,{type:"button",minimal:!0,className:"dfs-icon-button",title:t,"aria-label":t,...n},(N()).createElement(e.react,{tag:"span",elementPosition:"center",width:"16px",height:"16px"}))}function en({accept:e,multiple:t,onPick:n,...a}){let r=(0,$.useRef)(null);return(N()).createElement(N().Fragment,null,(N()).createElement(et,{...a,onClick:()=>r.current?.click()}),(N()).createElement("input",{ref:r,type:"file",hidden:!0,accept:e,multiple:t,onChange:({target:e})=>{let t=[...e.files??[]];e.value="",t.length&&n(t)}}))}function ea({label:e,checked:t,disabled:n,onChange:a}){return(N()).createElement("button",{type:"button",role:"switch",className:"jp-switch","aria-label":e,"aria-checked":t,disabled:n,onClick:()=>a(!t)},(N()).createElement("div",{className:"jp-switch-track","aria-hidden":"true"}))}function er({label:e,onChange:t,...n}){return(N()).createElement("label",{className:"dfs-check"},(N()).createElement("input",{type:"checkbox",...n,onChange:e=>t(e.target.checked)}),e)}function el({label:e,hint:t,rows:n,options:a,onChange:r,...l}){let o=(0,$.useId)(),i={id:o,"aria-describedby":t?`${o}-hint`:void 0,onChange:e=>r(e.target.value),...l};return(N()).createElement("div",{className:"dfs-field"},(N()).createElement("label",{htmlFor:o},e),a?(N()).createElement(X.HTMLSelect,{...i,options:a.map(([e,t])=>({value:e,label:t}))}):n?(N()).createElement("textarea",{className:"dfs-input",rows:n,...i}):(N()).createElement("input",{className:"dfs-input",spellCheck:!1,autoComplete:"off",...i}),t&&(N()).createElement("small",{id:`${o}-hint`},t))}function eo(e){return(N()).createElement("form",{className:"dfs-block","aria-label":e.label,onSubmit:t=>{t.preventDefault(),e.onSubmit()}},e.children)}function ei({children:e}){return(N()).createElement("div",{className:"dfs-buttons"},e)}let es=new X.LabIcon({name:"deerflow-nb:deer",svgstr:`<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">
    <path class="jp-icon3" fill="#616161" d="M2.5 11.2c2.2-.7 4.2-.4 5.8.6C9.3 11 10.6 10.6 12 10.6
      s2.7.4 3.7 1.2c1.6-1 3.6-1.3 5.8-.6-.9 2.2-2.8 3.4-5.2 3.4l-1.9 6.6
      c-.3 1.1-1.2 1.8-2.4 1.8s-2.1-.7-2.4-1.8L7.7 14.6c-2.4 0-4.3-1.2-5.2-3.4z"/>
    <g class="jp-icon3" stroke="#616161" stroke-width="1.7" stroke-linecap="round">
      <path fill="none" d="M10.3 11C9.6 7.6 4.6 8 4 2.5M8.3 8.2C9 6 9 4 8.2 1.7M13.7 11
        c.7-3.4 5.7-3 6.3-8.5M15.7 8.2C15 6 15 4 15.8 1.7"/>
    </g>
  </svg>`}),ec=(a=`<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">
    <g class="jp-icon3" stroke="#616161" stroke-width="2"><path fill="none" d="M3 4h18v5H3zM5 9v11h14V9M9 13h6"/></g></svg>`,new X.LabIcon({name:"deerflow-nb:archive",svgstr:a})),ed=/[\p{Cc}“”\u00a0\u3000\u2028\u2029]/gu;function eu(e){return/^[\p{L}\p{N}_./:@+=-]+$/u.test(e)?e:`'${e.replaceAll("'","'\"'\"'")}'`}function em(e){let t=0>e.search(ed)?e:e.replace(/[[*?]/g,"[$&]").replace(ed,"?");return`-f ${eu(/^[-~]/.test(t)?`./${t}`:t)}`}function ep(e,t){let n=(e.match(/`+/g)??[]).reduce((e,t)=>Math.max(e,t.length),2),a="`".repeat(n+1);return`${a}${t}
${e}
${a}`}let ef=/\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))/g,eh=/^\s*%(re)?load_ext\s+deerflow_nb\b/m;async function eb({app:e,notebooks:t}){let n=e.serviceManager.kernelspecs.specs,a=n?.kernelspecs.python3?"python3":n?.default,r=t.currentWidget??await e.commands.execute("notebook:create-new",{kernelName:a});if(await r.context.ready,r.context.contentsModel?.writable===!1)throw Error(`${r.title.label} is read-only. Save a copy of it, and use that.`);return r.isVisible||e.shell.activateById(r.id),r}function eg({content:e}){let t=e.widgets.length;for(;e.widgets[t-1]?.model.sharedModel.getSource().trim()==="";)t--;return t}function eE(e,t,n=eg(e)){let a=e.content,r=t.map(e=>({cell_type:"code",source:e,metadata:{trusted:!0}}));return a.model?.sharedModel.insertCells(n,r),a.deselectAll(),a.activeCellIndex=n+t.length-1,a.scrollToItem(a.activeCellIndex).catch(()=>void 0),a.widgets.slice(n,n+t.length)}async function ew({sessionContext:e}){await e.ready;let t=e.session?.kernel;if(!t||"python"!==((await t.spec)?.language??"python").toLowerCase())throw Error("DeerFlow needs a Python kernel. Choose one with Kernel > Change Kernel.");return t}async function ev(e,t,n){let a=await ew(e),r=n?e.content.widgets.indexOf(n)+1:eg(e),l=e.content.widgets.slice(0,r).map(e=>e.model).some(e=>"code"===e.type&&eh.test(e.sharedModel.getSource())),o=eE(e,[...l?[]:["%load_ext deerflow_nb"],function({prompt:e,files:t=[],variables:n=[],model:a,plan:r}){let l=[a&&`-m ${eu(a)}`,r&&"--plan",n.length>0&&`-i ${n.join(",")}`,...t.map(em)];return`${["%%deerflow",...l].filter(Boolean).join(" ")}
${e.trim()}`}(t)],r);l&&a.requestExecute({code:'get_ipython().extension_manager.load_extension("deerflow_nb")',silent:!0,store_history:!1,stop_on_error:!1},!0,{cellId:o[0]?.model.id??""}),i.NotebookActions.runCells(e.content,o,e.sessionContext)}function ey(e){let t=e?.model;if(!t||!(0,Q.isCodeCellModel)(t)||!t.mimeType.includes("python"))return"";for(let e=t.outputs.length-1;e>=0;e--){let n=t.outputs.get(e);if("error"!==n.type)continue;let{ename:a,evalue:r,traceback:l}=n.toJSON();if("KeyboardInterrupt"===a||/^\s*%%?deerflow\b/.test(t.sharedModel.getSource()))break;return Array.isArray(l)&&l.join("\n")||`${a}: ${r}`}return""}async function ex(e,t){try{var n;let a,r;await ev(e,{prompt:(n=t.model.sharedModel.getSource(),a=ey(t).replace(ef,"").replace(/^-+\n/,"").trim(),r=a.length>8e3?`${a.slice(0,4e3)}
…
${a.slice(-4e3)}`:a,["This cell failed. Find the cause, test a fix, and give the corrected cell.",ep(n.trim(),"python"),ep(r,"text")].join("\n\n"))},t)}catch(e){await (0,l.showErrorMessage)("Fix with DeerFlow",K(e))}}let ek={Ask:"Ask DeerFlow",Runs:"Show DeerFlow Runs",Threads:"Show DeerFlow Threads and Projects",Schedules:"Show DeerFlow Schedules",Capabilities:"Show DeerFlow Models, Skills, MCP Servers and Memory"},ej=(0,$.createContext)(null);function eS(){return(0,$.useContext)(ej)}function eC(){return A(eS().notebookPath)}function eT(){let{serverSettings:e}=eS().app.serviceManager,t=eC();return(0,$.useMemo)(()=>H(e,t?{notebook:t}:{}),[e,t])}let e$=(0,$.createContext)(!0);function eN(e,t=null){let n=eT(),a=(0,$.useContext)(e$),[r,l]=(0,$.useState)({error:""}),[o,i]=(0,$.useState)(0),s=(0,$.useRef)({asked:0,taken:0}).current;return(0,$.useEffect)(()=>{if(!a)return;let t=++s.asked,r=e=>{t<s.taken||(s.taken=t,l(e))};W(e(n)).then(e=>r({data:e,error:""}),e=>r(t=>({...t,error:K(e)})))},[n,a,o,JSON.stringify(t)]),{data:r.data,error:r.error,reload:()=>i(e=>e+1)}}function eI(e){let t=eT(),[n,a]=(0,$.useState)({busy:"",error:""});return{...n,run:async(n,r=" ")=>{a({busy:r,error:""});try{await n(t),a({busy:"",error:""})}catch(e){a({busy:"",error:K(e)})}e?.()}}}function eA(e,t=!0){let n=(0,$.useContext)(e$),[a,r]=(0,$.useState)(0);return(0,$.useEffect)(()=>{if(!(n&&t))return;let a=setInterval(()=>document.hidden||r(e=>e+1),e);return()=>clearInterval(a)},[e,n,t]),a}function e_(e,t){let[n,a]=(0,$.useState)(e);return(0,$.useEffect)(()=>{let n=setTimeout(()=>a(e),t);return()=>clearTimeout(n)},[e,t]),n}function eF({children:e}){let t=e.split(/`([^`\n]+)`/);return(N()).createElement(N().Fragment,null,t.map((e,t)=>t%2?(N()).createElement("code",{key:t},e):e))}function eM({level:e="error",children:t}){return t?(N()).createElement("p",{className:`dfs-notice dfs-${e}`,role:"error"===e?"alert":"status"},(N()).createElement(eF,null,t)):null}function eD({of:e}){return e.error?(N()).createElement(eM,null,e.error):(N()).createElement(eM,{level:"info"},e.busy.trim())}function eP({of:e}){return e.error?(N()).createElement("p",{className:"dfs-notice dfs-error",role:"alert"},(N()).createElement(eF,null,e.error)," ",(N()).createElement("button",{type:"button",className:"dfs-link",onClick:e.reload},"Try again")):e.data?null:(N()).createElement("p",{className:"dfs-empty dfs-loading"},"Loading…")}function eO({title:e,children:t}){return(N()).createElement("div",{className:`dfs-empty ${e?"dfs-placeholder":""}`},e&&(N()).createElement("h3",null,e),(N()).createElement(eF,null,t))}let eR={running:"Working",waiting:"Waiting for you",completed:"Done",limit:"Reached its limit",killed:"Interrupted"};function eL(e){return eR[e]??e.charAt(0).toUpperCase()+e.slice(1)}function eq({status:e}){let t=eL(e);return(N()).createElement("span",{className:"dfs-dot","data-status":e,role:"img","aria-label":t,title:t})}function ez({setup:e,onSaved:t,onCancel:n}){let[a,r]=(0,$.useState)("endpoint"),[l,o]=(0,$.useState)(e?.base_url??""),[i,s]=(0,$.useState)(""),[c,d]=(0,$.useState)(""),[u,m]=(0,$.useState)(null),p=eI(),f="local"===a,h=f?{model:"local"}:{model:i.trim(),base_url:l.trim()||null,api_key:c.trim()||null},b=e=>(m(null),p.run(e,f?"Starting the model. The first time, it is downloaded…":"Trying the model…")),g=!h.model||!!p.busy,E=e?.has_key&&l===e.base_url;return(N()).createElement(eo,{label:"Model set-up",onSubmit:()=>b(async e=>{await e.POST("/models",{body:h}),d(""),t()})},(N()).createElement(el,{label:"Runs on",value:a,onChange:r,options:[["endpoint","An OpenAI-compatible endpoint"],["local","This machine"]],hint:f?"A small model that needs no key. It is downloaded on first use.":void 0}),!f&&(N()).createElement(N().Fragment,null,(N()).createElement(el,{label:"Base URL",type:"url",placeholder:"https://api.openai.com/v1",value:l,onChange:o}),(N()).createElement(el,{label:"Model name",required:!0,value:i,onChange:s}),(N()).createElement(el,{label:"API key",type:"password",autoComplete:"new-password",placeholder:E?"Leave empty to keep the saved key":"",hint:"Saved where only you can read it, and never shown again.",value:c,onChange:d})),(N()).createElement(ei,null,(N()).createElement(ee,{primary:!0,type:"submit",disabled:g},"Save"),(N()).createElement(ee,{disabled:g,onClick:()=>b(async e=>m(await W(e.POST("/models/test",{body:h}))))},"Test connection"),n&&(N()).createElement(ee,{onClick:n},"Cancel")),(N()).createElement(eD,{of:p}),(N()).createElement(eM,{level:u?.ok?"success":"error"},u?.message))}function eB({setup:e}){let t=eI(e.reload);if(!e.data?.unapproved)return null;let{folder:n,lines:a,digest:r}=e.data.unapproved,l=e=>t.run(t=>t.POST("/setup/trust",{body:{digest:r,approve:e}}));return(N()).createElement("div",{className:"dfs-block"},(N()).createElement("div",{className:"dfs-question"},(N()).createElement("p",null,(N()).createElement(eF,null,`The settings in \`${"."===n?"/":n}\` take effect only if you approve them.`)),(N()).createElement("pre",null,a.join("\n")),(N()).createElement(ei,null,(N()).createElement(ee,{primary:!0,onClick:()=>l(!0)},"Approve settings"),(N()).createElement(ee,{onClick:()=>l(!1)},"Ignore")),(N()).createElement(eD,{of:t})))}function eG({title:e,actions:t,children:n}){let[a,r]=(0,$.useState)(!0),l=a?X.caretDownIcon:X.caretRightIcon;return(N()).createElement("section",{className:"dfs-section","aria-label":e},(N()).createElement("header",null,(N()).createElement("h3",null,(N()).createElement("button",{type:"button","aria-expanded":a,onClick:()=>r(!a)},(N()).createElement(l.react,{tag:"span",elementPosition:"center",width:"18px"}),e)),a&&t),(N()).createElement("div",{hidden:!a},n))}function eH({title:e,actions:t}){return(N()).createElement("header",{className:"dfs-page-header"},(N()).createElement(et,{icon:X.caretLeftIcon,label:"Back",onClick:eS().navigation.back}),(N()).createElement("h2",{title:e},e),t)}function eW({title:e,detail:t,icon:n,lead:a,tools:r,actions:l,wrap:o,onOpen:i,href:s,children:c}){let d=(N()).createElement(N().Fragment,null,n?(N()).createElement(n.react,{tag:"span",className:"dfs-row-icon",width:"16px",height:"16px"}):a,(N()).createElement("span",{className:`dfs-row-text ${o?"dfs-wrap":""}`},(N()).createElement("span",{title:e},e),t&&(N()).createElement("small",{title:t},t)));return(N()).createElement("li",null,(N()).createElement("div",{className:"dfs-row"},s?(N()).createElement("a",{className:"dfs-row-main",href:s,target:"_blank",rel:"noopener noreferrer"},d):i?(N()).createElement("button",{type:"button",className:"dfs-row-main",onClick:i},d):(N()).createElement("div",{className:"dfs-row-main"},d),r&&(N()).createElement("span",{className:"dfs-row-tools"},r),l),c)}let eU={ArrowDown:1,ArrowUp:-1};function eK({label:e,children:t}){return(N()).createElement("ul",{className:"dfs-list","aria-label":e,onKeyDown:e=>{let t=[...e.currentTarget.querySelectorAll(":is(a, button).dfs-row-main")],[n,a]=[t.indexOf(e.target),eU[e.key]];!(n<0)&&a&&(e.preventDefault(),t[n+a]?.focus())}},t)}function eJ({runId:e,question:t}){let{id:n,kind:a,text:r,choices:l}=t,[o,i]=(0,$.useState)("plan"===a?r:""),[s,c]=(0,$.useState)(!1),d=eI(),u=o.trim(),m={plan:[["Approve",u===r.trim()?"":u],["Reject",null]],question:[["Send",u],...l.map(e=>[e,e]),["You decide",null]],approval:[["Approve",""],["Refuse",null]]}[a],p="approval"!==a&&!u;return(N()).createElement("div",{className:"dfs-question"},"plan"===a?(N()).createElement(el,{label:"The plan. Edit it if you like.",rows:6,value:o,onChange:i}):(N()).createElement("p",null,(N()).createElement(eF,null,r)),"question"===a&&(N()).createElement(el,{label:"Your answer",rows:2,value:o,onChange:i}),(N()).createElement(ei,null,m.map(([t,a],r)=>(N()).createElement(ee,{key:`${t} ${a===t}`,primary:0===r,disabled:s||!!d.busy||0===r&&p,onClick:()=>d.run(async t=>{await t.POST("/runs/{run_id}/respond",{params:{path:{run_id:e}},body:{reply:a,question_id:n}}),c(!0)})},t))),(N()).createElement(eD,{of:d}))}function eV(e){return"running"===e.status||"waiting"===e.status}function eY({started:e,ended:t}){return e?P((t??Date.now()/1e3)-e):""}function eZ(e){let t=eI(),n={path:{run_id:e?.id??""}},a=e&&eV(e)&&(N()).createElement(et,{icon:X.stopIcon,label:"Stop",onClick:()=>t.run(e=>e.POST("/runs/{run_id}/stop",{params:n}))});return{action:t,button:a}}function eQ({run:e}){return(N()).createElement("div",{className:"dfs-activity"},e.questions.map(t=>(N()).createElement(eJ,{key:t.id,runId:e.id,question:t})),"running"===e.status&&e.doing&&(N()).createElement("small",{className:"dfs-clipped"},e.doing),e.todos.length>0&&(N()).createElement("ul",{className:"dfs-todos","aria-label":"To-do list"},e.todos.map((e,t)=>(N()).createElement("li",{key:t,"data-status":e.status,title:e.status.replace("_"," ")},e.content))),e.lanes.length>0&&(N()).createElement("ul",{className:"dfs-lanes","aria-label":"Sub-agents"},e.lanes.map(t=>(N()).createElement("li",{key:t.id,title:z(t.label,t.kind,q(t.usage))},(N()).createElement(eq,{status:t.status}),(N()).createElement("span",{className:"dfs-clipped"},t.label),(N()).createElement("small",null,(t.ended||eV(e))&&eY(t)),(N()).createElement("small",{className:"dfs-clipped"},z(t.kind,t.doing))))))}function eX({run:e}){let{navigation:t}=eS(),n=eV(e),a=eZ(e);eA(n?1e3:6e4);let r=e.origin||B(e.notebook),l="completed"!==e.status&&eL(e.status);return(N()).createElement(eW,{title:e.title,detail:n?z(l,eY(e),r):z(l,O(e.started),r,q(e.usage)),lead:(N()).createElement(eq,{status:e.status}),actions:a.button,onOpen:()=>t.open("run",e.id)},(N()).createElement(eD,{of:a.action}),n&&(N()).createElement("div",{className:"dfs-nested"},(N()).createElement("small",null,q(e.usage)),(N()).createElement(eQ,{run:e})))}function e0({runs:e}){return(N()).createElement(eK,{label:"Runs"},e.map(e=>(N()).createElement(eX,{key:e.id,run:e})))}function e1({name:e,file:t,path:n}){return JSON.stringify([e,n,t?.size,t?.lastModified])}function e2(e){return[...e].map(e=>({name:e.name,file:e}))}let e4="application/x-jupyter-icontents",e3=`(lambda shell, kinds: __import__("IPython.display").display.JSON([
  [name, kinds.summary(value), kinds.is_data(value)]
  for name, value in list(shell.user_ns.items())
  if name.isidentifier() and name[0] != "_" and name not in shell.user_ns_hidden
  if type(value).__name__ != "module"
][:2000]))(get_ipython(), __import__("deerflow_nb.data.kinds").data.kinds)`,e6=new WeakMap;function e8(e){return e?.text.slice(0,e.text.lastIndexOf("/")+1)??""}function e5([e,t,n]){return{kind:"variable",label:e,detail:t,insert:`\`${e}\` `,attach:n?void 0:{name:e,variable:!0}}}let e7={variable:X.codeIcon,file:X.fileIcon,folder:X.folderIcon,skill:X.buildIcon};function e9({text:e,readOnly:t,onChange:n,onAttach:a,onSend:r}){let l=(0,$.useRef)(null),[i,s]=(0,$.useState)(null),[c,d]=(0,$.useState)(!1),[u,m]=(0,$.useState)(null),p=function(e,t){let{app:n,notebooks:a}=eS(),r=o.PathExt.dirname(eC()),l=e8(e),i=a.currentWidget?.sessionContext.session?.kernel,s=eN(e=>e.GET("/skills")),[c,d]=(0,$.useState)({below:l,entries:[]}),[,u]=(0,$.useState)(0);(0,$.useEffect)(()=>{if(!t)return;let e=()=>void 0;(async function(e){if(e?.status!=="idle"||"python"!==(await e.info).language_info.name)return;let{content:t}=await e.requestExecute({code:"",silent:!0,store_history:!1,stop_on_error:!1,user_expressions:{listing:e3}}).done;if("ok"!==t.status)return;let n=t.user_expressions.listing;e6.set(e,n?.data?.["application/json"]??[])})(i).then(()=>u(e=>e+1),e),(async function(e,t,n){let a=(await e.get(t)).content;for(let t of n.split("/").filter(Boolean)){let n=a.find(e=>"directory"===e.type&&e.name===t);a=n?(await e.get(n.path)).content:[]}return a.sort((e,t)=>e.name.localeCompare(t.name))})(n.serviceManager.contents,r,l).then(e=>d({below:l,entries:e}),e)},[n,i,r,l,t,!!e?.trigger]);let m=c.below===l?c.entries:[];var p={skills:s.data?.skills??[],variables:(i&&e6.get(i))??[],entries:m};if(!e)return[];let f=e.text.slice(e8(e).length).toLowerCase(),h=e=>e.label.toLowerCase().indexOf(f);return(function(e,{skills:t,variables:n,entries:a}){if("/"===e.trigger)return t.filter(e=>e.enabled).map(({name:e,description:t})=>({kind:"skill",label:e,detail:t,insert:`/${e} `}));let r=e8(e);return[...(r?[]:n.filter(([,,t])=>t||e.trigger)).map(e5),...a.map(e=>(function({name:e,path:t,type:n},a){if("directory"===n)return{kind:"folder",label:e,detail:"",insert:`\`${a}${e}/`};let r=o.PathExt.extname(e).slice(1).toUpperCase();return{kind:"file",label:e,detail:r,insert:`\`${e}\` `,attach:{name:e,path:t}}})(e,r))]})(e,p).filter(t=>e.trigger?h(t)>=0:0===h(t)&&f.length>2&&"folder"!==t.kind).sort((e,t)=>Math.sign(h(e))-Math.sign(h(t))).slice(0,30)}(i,c),f=Math.min(u??0,p.length-1),h=p[f],b=e=>{n(e.value),s(function(e,t){let n=e.slice(0,t),a=(e,n)=>({start:t-n.length-e.length,trigger:e,text:n}),r=n.slice(n.lastIndexOf("\n")+1).slice(-300),l=/^\s*\/([\w-]*)$/.exec(n);if(l)return a("/",l[1]??"");let o=r.split("`");if(o.length%2==0)return r.startsWith("```")?null:a("`",o.at(-1)??"");let i=/(?:^|[\s(])@([^\s@`]*)$/.exec(r);if(i)return a("@",i[1]??"");let s=/(?:^|[\s(])([\p{L}_][\p{L}\p{N}_./-]+)$/u.exec(r);return s&&a("",s[1]??"")}(e.value,e.selectionStart)),m(null)},g=e=>{let t=l.current;if(!t||!i)return;let n=+("`"===i.trigger&&"`"===t.value[t.selectionStart]);t.setRangeText(e.insert,i.start,t.selectionStart+n,"end"),b(t),e.attach&&a([e.attach])};return(N()).createElement("div",{className:"dfs-prompt"},(N()).createElement("textarea",{ref:l,rows:4,value:e,readOnly:t,placeholder:"Ask about your data or the web. Type @ for a variable or file, / for a skill.",role:"combobox","aria-label":"Question","aria-autocomplete":"list","aria-expanded":!!h,"aria-controls":"dfs-suggestions","aria-activedescendant":h&&`dfs-suggestion-${f}`,"data-lm-suppress-shortcuts":h&&!0,onChange:e=>b(e.target),onKeyDown:e=>{if(e.nativeEvent.isComposing)return;let{key:t}=e,n={ArrowDown:1,ArrowUp:p.length-1}[t],a="Tab"===t&&!e.shiftKey||"Enter"===t&&(i?.trigger||null!==u);if("Enter"===t&&(e.shiftKey||e.ctrlKey||e.metaKey))s(null),r();else if(h&&a)g(h);else if(h&&void 0!==n)m((f+n)%p.length);else{if(!h||"Escape"!==t)return void(/^(Arrow|Home|End|Page)/.test(t)&&s(null));s(null)}e.preventDefault(),e.stopPropagation()},onPaste:e=>{e.clipboardData.types.includes("text/plain")||a(e2(e.clipboardData.files))},onClick:()=>s(null),onFocus:()=>d(!0),onBlur:()=>{d(!1),s(null)}}),(N()).createElement("div",{id:"dfs-suggestions",role:"listbox","aria-label":"Suggestions",tabIndex:-1,hidden:!h},p.map((e,t)=>(N()).createElement("div",{key:`${e.kind} ${e.label}`,id:`dfs-suggestion-${t}`,ref:t=>e===h&&t?.scrollIntoView({block:"nearest"}),role:"option",tabIndex:-1,"aria-selected":e===h,title:e.detail,onMouseDown:t=>{t.preventDefault(),g(e)}},(N()).createElement(e7[e.kind].react,{tag:"span",elementPosition:"center"}),(N()).createElement("span",null,e.label),(N()).createElement("small",null,e.detail)))))}function te({defaultModel:e}){let t=eS(),n=eC(),[a,r]=(0,$.useState)(""),[l,i]=(0,$.useState)([]),[s,c]=(0,$.useState)(""),[d,u]=(0,$.useState)(!1),m=eI(),p=eN(e=>e.GET("/models"),e).data?.models??[],f=p.some(({name:t})=>t===s&&t!==e)?s:"",h=(0,$.useCallback)(e=>{i(t=>[...new Map([...t,...e].map(e=>[e1(e),e])).values()])},[]),b=(0,$.useRef)(null),g=function(e,t){let[n,a]=(0,$.useState)(!1);return(0,$.useEffect)(()=>{let n=e=>{let[{dataTransfer:n},r]=[e,e],l=e.type.startsWith("lm-")&&r.mimeData.hasData(e4);(l||n?.types.includes("Files"))&&(e.preventDefault(),e.stopPropagation(),l&&(r.dropAction="move"),a(/enter|over/.test(e.type)),"drop"===e.type&&t(e2(n?.files??[])),"lm-drop"===e.type&&t(r.mimeData.getData(e4).map(e=>({name:o.PathExt.basename(e),path:e}))))},r=new AbortController;for(let t of["dragenter","dragover","dragleave","drop"])e.current?.addEventListener(t,n,r),e.current?.addEventListener(`lm-${t}`,n,r);return()=>r.abort()},[e,t]),n}(b,h),E=!!a.trim()&&!m.busy,w=async()=>{let e=await eb(t);await ew(e);let n=o.PathExt.dirname(e.context.path),s=[];for(let e of l)e.file&&(e.path??=await async function(e,t,n){let{path:a}=await e.newUntitled({path:t,type:"file",ext:".upload"});try{return await async function(e,t,n){let a=Math.ceil(n.size/4194304)||1;for(let r=1;r<=a;r++){let l=await function(e){return new Promise((t,n)=>{let a=new FileReader;a.onload=()=>t(String(a.result).replace(/^data:[^,]*,?/,"")),a.onerror=()=>n(Error("It cannot be read. If it is a folder, attach its files.")),a.readAsDataURL(e)})}(n.slice((r-1)*4194304,4194304*r)),o=1===a?void 0:r===a?-1:r;await e.save(t,{type:"file",format:"base64",content:l,chunk:o})}}(e,a,n),await async function(e,t,n){let a=o.PathExt.dirname(t),r=new Set((await e.get(a)).content.map(e=>e.name.toLowerCase()));for(let l=1;;l++){let i=1===l?n:n.replace(/(\.[^.]+)?(\.gz|\.zst)?$/,`-${l}$&`);if(!r.has(i.toLowerCase()))try{return(await e.rename(t,o.PathExt.join(a,i))).path}catch(e){if(!(e instanceof _.ServerConnection.ResponseError&&409===e.response.status))throw e}}}(e,a,n.name.replace(ed,"_").replace(/^\.+/,"_"))}catch(t){throw await e.delete(a).catch(()=>void 0),Error(`${n.name} was not uploaded. ${t.message}`)}}(t.app.serviceManager.contents,n,e.file)),e.path&&s.push(o.PathExt.relative(`/${n}`,`/${e.path}`)||".");let c=l.filter(e=>e.variable).map(e=>e.name);await ev(e,{prompt:a,files:s,variables:c,model:f,plan:d}),r(""),i([])},v=()=>E&&m.run(w,l.some(e=>e.file)?"Uploading…":" ");return(N()).createElement("div",{ref:b,className:"dfs-block"},(N()).createElement("div",{className:"dfs-composer","data-hovering":g},(N()).createElement(e9,{text:a,readOnly:!!m.busy,onChange:r,onAttach:h,onSend:v}),l.length>0&&(N()).createElement("ul",{className:"dfs-chips","aria-label":"Attachments"},l.map(e=>(N()).createElement("li",{key:e1(e),title:e.path??e.name},(N()).createElement("span",null,e.name),(N()).createElement(et,{icon:X.closeIcon,label:`Remove ${e.name}`,onClick:()=>i(l.filter(t=>t!==e))})))),(N()).createElement("div",{className:"dfs-composer-bar"},(N()).createElement(en,{icon:X.fileUploadIcon,label:"Attach files",multiple:!0,onPick:e=>h(e2(e))}),(N()).createElement(X.HTMLSelect,{"aria-label":"Model",title:"Model",value:f||(e??""),options:p.map(({name:e,display_name:t})=>({value:e,label:t??e})),onChange:e=>c(e.target.value)}),(N()).createElement(ee,{primary:!0,title:"Send (Shift+Enter)",disabled:!E,onClick:v},"Send"))),(N()).createElement("div",{className:"dfs-composer-foot"},(N()).createElement("small",{title:n},n?`Adds a cell to ${B(n)}`:"Starts a new notebook"),(N()).createElement(er,{label:"Plan first",checked:d,onChange:u})),(N()).createElement(eD,{of:m}))}function tt({skill:{name:e,enabled:t},action:n}){return(N()).createElement(ea,{label:`Use ${e}`,checked:t,onChange:t=>n.run(n=>n.PATCH("/skills/{name}",{params:{path:{name:e}},body:{enabled:t}}))})}function tn(){let{navigation:e}=eS(),t=eN(e=>e.GET("/skills")),n=eI(t.reload),[a,r]=(0,$.useState)(""),l=(a,r)=>{let l=t.data?.skills.filter(e=>e.category===r);return l&&(N()).createElement(N().Fragment,null,(N()).createElement("h4",null,a),!l.length&&(N()).createElement(eO,null,"None yet. Import a `.skill` file to add one."),(N()).createElement(eK,{label:`${a} skills`},l.map(t=>(N()).createElement(eW,{key:t.name,title:t.name,detail:t.description,actions:(N()).createElement(tt,{skill:t,action:n}),onOpen:()=>e.open("skill",t.name)}))))},o=(N()).createElement(en,{icon:X.fileUploadIcon,label:"Import a skill",accept:".skill",multiple:!0,onPick:e=>n.run(async t=>{for(let n of(r(""),e)){let e={params:{query:{filename:n.name}},...await U(t,n)};r((await W(t.POST("/skills",e))).message)}},"Importing…")});return(N()).createElement(eG,{title:"Skills",actions:o},(N()).createElement(eP,{of:t}),(N()).createElement(eD,{of:n}),(N()).createElement(eM,{level:"success"},a),l("Custom","custom"),l("Built in","public"))}async function ta(e,t,n="Delete"){let a=[l.Dialog.cancelButton(),l.Dialog.warnButton({label:n})];return(await (0,l.showDialog)({title:e,body:t,buttons:a,defaultButton:0})).button.accept}async function tr(e,t,n=""){return(await l.InputDialog.getText({title:e,label:"Name",okLabel:t,text:n})).value?.trim()||null}function tl(e,t){return Object.fromEntries(e.split("\n").filter(e=>e.trim()).map((e,n)=>{let a=e.indexOf(t);if(a<1)throw Error(`Line ${n+1} needs a name, then \`${t}\`, then a value.`);return[e.slice(0,a).trim(),e.slice(a+1).trim()]}))}function to({onAdded:e,onCancel:t}){let n=eN(e=>e.GET("/setup")).data?.mcp_commands,[a,r]=(0,$.useState)(""),[l,o]=(0,$.useState)("http"),[i,s]=(0,$.useState)(""),[c,d]=(0,$.useState)(""),u=eI(),m="stdio"===l,p=m&&n?.length===0;return(N()).createElement(eo,{label:"New MCP server",onSubmit:()=>u.run(async t=>{let[n,...r]=(i.match(/"[^"]*"|'[^']*'|\S+/g)??[]).map(e=>e.replace(/^(["'])(.*)\1$/,"$2")),o=m?{command:n,args:r,env:tl(c,"=")}:{type:l,url:i.trim(),headers:tl(c,":")};await t.POST("/mcp/servers",{body:{name:a.trim(),entry:o}}),e()})},(N()).createElement(el,{label:"Name",required:!0,autoFocus:!0,value:a,onChange:r}),(N()).createElement(el,{label:"Connection",value:l,onChange:o,options:[["http","HTTP"],["sse","Server-sent events"],["stdio","A command on this machine"]]}),p?(N()).createElement(eO,null,"No command may be started from here. List those you allow under `server: {mcp_commands: [...]}` in your own `deerflow.yaml`, or add the server with `%deerflow mcp add`."):(N()).createElement(N().Fragment,null,(N()).createElement(el,{label:m?"Command":"URL",type:m?"text":"url",required:!0,hint:m?`Allowed: ${n?.join(", ")}`:void 0,value:i,onChange:s}),(N()).createElement(el,{label:m?"Environment":"Headers",placeholder:m?"NAME=value":"Authorization: Bearer …",hint:"Optional. One a line.",rows:2,value:c,onChange:d})),(N()).createElement(ei,null,(N()).createElement(ee,{primary:!0,type:"submit",disabled:p||!!u.busy},"Add"),(N()).createElement(ee,{onClick:t},"Cancel")),(N()).createElement(eD,{of:u}))}function ti({listed:e,reload:t}){let[n,a]=(0,$.useState)(null),[r,l]=(0,$.useState)(!1),o=eI(t),{tools:i,problem:s}=n??e,c={path:{name:e.name}},d=()=>o.run(async e=>{a(await W(e.POST("/mcp/servers/{name}/test",{params:c}))),l(!0)},"Connecting…"),u=async t=>{await ta("Remove MCP server",`Remove "${e.name}" and its settings?`,"Remove")&&await t.DELETE("/mcp/servers/{name}",{params:c})};return(N()).createElement(eW,{title:e.name,detail:z(i&&M(i.length,"tool"),e.description||e.where),onOpen:i?()=>l(!r):d,tools:(N()).createElement(N().Fragment,null,(N()).createElement(et,{icon:X.refreshIcon,label:"Test",disabled:!!o.busy,onClick:d}),e.own&&(N()).createElement(et,{icon:X.deleteIcon,label:"Remove",onClick:()=>o.run(u)})),actions:(N()).createElement(ea,{label:`Use ${e.name}`,checked:e.enabled,onChange:e=>o.run(t=>t.PATCH("/mcp/servers/{name}",{params:c,body:{enabled:e}}))})},(N()).createElement(eD,{of:o}),(N()).createElement(eM,null,s),r&&i&&(N()).createElement("div",{className:"dfs-tools"},(N()).createElement(eK,{label:`Tools of ${e.name}`},i.map(({name:e,description:t,asks:n})=>(N()).createElement(eW,{key:e,title:e,detail:z(n&&"Asks first",t)})))))}function ts(){let e=eN(e=>e.GET("/mcp")),[t,n]=(0,$.useState)(!1),a=(N()).createElement(et,{icon:X.addIcon,label:"Add an MCP server",onClick:()=>n(!0)});return(N()).createElement(eG,{title:"MCP servers",actions:a},(N()).createElement(eP,{of:e}),t&&(N()).createElement(to,{onAdded:()=>{n(!1),e.reload()},onCancel:()=>n(!1)}),!t&&e.data?.servers.length===0&&(N()).createElement(eO,null,"None yet. An MCP server gives the agent more tools, such as a database or an issue tracker."),(N()).createElement(eK,{label:"MCP servers"},e.data?.servers.map(t=>(N()).createElement(ti,{key:`${t.name} ${t.where}`,listed:t,reload:e.reload}))))}function tc({fact:e,onClose:t}){let[n,a]=(0,$.useState)(e?.content??""),[r,l]=(0,$.useState)(!1),o=eI(),i=async a=>{await (e?a.PATCH("/memory/facts/{fact_id}",{params:{path:{fact_id:e.id}},body:{content:n}}):a.POST("/memory/facts",{body:{content:n,project_only:r}})),t()};return(N()).createElement(eo,{label:"Memory",onSubmit:()=>o.run(i)},(N()).createElement(el,{label:"Remember that",rows:3,required:!0,autoFocus:!0,value:n,onChange:a}),!e&&(N()).createElement(er,{label:"Only in this project",checked:r,onChange:l}),(N()).createElement(ei,null,(N()).createElement(ee,{primary:!0,type:"submit",disabled:!!o.busy},"Save"),(N()).createElement(ee,{onClick:t},"Cancel")),(N()).createElement(eD,{of:o}))}function td(){let e=eN(e=>e.GET("/memory")),t=eI(e.reload),[n,a]=(0,$.useState)(""),r=()=>{a(""),e.reload()},l=async e=>{await ta("Forget everything?","All that is remembered of you, in every project, is erased. This cannot be undone.","Forget")&&await e.DELETE("/memory")},o=e.data?.facts??[],i=Object.entries({...e.data?.user,...e.data?.history}).filter(([,e])=>e.summary),s=!o.length&&!i.length,c=(N()).createElement(N().Fragment,null,!s&&(N()).createElement(et,{icon:X.deleteIcon,label:"Forget everything",onClick:()=>t.run(l)}),(N()).createElement(et,{icon:X.addIcon,label:"Add a memory",onClick:()=>a("new")}));return(N()).createElement(eG,{title:"Memory",actions:c},(N()).createElement(eP,{of:e}),(N()).createElement(eD,{of:t}),"new"===n&&(N()).createElement(tc,{onClose:r}),e.data&&s&&!n&&(N()).createElement(eO,null,"Nothing is remembered yet. What you tell DeerFlow about yourself and your work shows here."),(N()).createElement(eK,{label:"Memories"},i.map(([e,{summary:t}])=>(N()).createElement(eW,{key:e,wrap:!0,title:t,detail:`summary \xb7 ${e.replace(/[A-Z]/g," $&").toLowerCase()}`})),o.map(e=>n===e.id?(N()).createElement("li",{key:e.id},(N()).createElement(tc,{fact:e,onClose:r})):(N()).createElement(eW,{key:e.id,wrap:!0,title:e.content,detail:z(e.category,e.projectOnly&&"this project"),tools:(N()).createElement(N().Fragment,null,(N()).createElement(et,{icon:X.editIcon,label:"Edit",onClick:()=>a(e.id)}),(N()).createElement(et,{icon:X.deleteIcon,label:"Forget",onClick:()=>(({id:e,content:n})=>t.run(async t=>{await ta("Forget this?",n,"Forget")&&await t.DELETE("/memory/facts/{fact_id}",{params:{path:{fact_id:e}}})}))(e)}))}))))}function tu(){let e=eN(e=>e.GET("/setup")),t=eN(e=>e.GET("/models"),e.data),n=eI(e.reload),[a,r]=(0,$.useState)(!1);return(N()).createElement(eG,{title:"Models",actions:(N()).createElement(et,{icon:X.addIcon,label:"Set up a model",onClick:()=>r(!0)})},(N()).createElement(eP,{of:e.error?e:t}),(N()).createElement(eB,{setup:e}),(N()).createElement(eD,{of:n}),e.data?.default===null?!a&&(N()).createElement(eO,null,"No model is set up yet. Add one with the + above."):(N()).createElement(eM,{level:"warning"},e.data?.problem),a&&(N()).createElement(ez,{setup:e.data,onSaved:()=>{r(!1),e.reload()},onCancel:()=>r(!1)}),(N()).createElement(eK,{label:"Models"},t.data?.models.map(({name:t,model:a,display_name:r,description:l})=>{let o=t===e.data?.default;return(N()).createElement(eW,{key:t,title:r??t,detail:z(o&&"Default",a!==t&&a,l),tools:!o&&(N()).createElement(et,{icon:X.checkIcon,label:"Make default",onClick:()=>n.run(e=>e.PUT("/models/default",{body:{name:t}}))})})})))}function tm(e){return!!e&&!/^([\\/]|[a-z]:[\\/])/i.test(e)}async function tp({app:e},t){if(!tm(t))throw Error(`${t} is outside the folder that Jupyter shows.`);let n=t.endsWith(".md")?"Markdown Preview":"default";return e.commands.execute("docmanager:open",{path:t,factory:n})}function tf(e,t,n){let a=JSON.stringify(t),[r,l]=(0,$.useState)({name:a,count:1}),o=r.name===a?r.count:1,i=eN(async t=>({data:await Promise.all(Array.from({length:o},(n,a)=>W(e(t,{limit:50,offset:50*a}))))}),[a,o,n]),s=i.data?.at(-1)?.more&&(N()).createElement("div",{className:"dfs-block"},(N()).createElement(ee,{onClick:()=>l({name:a,count:o+1})},"Show more"));return{...i,more:s}}function th(e){let t=new Set;return e.filter(({id:e})=>!t.has(e)&&t.add(e))}function tb(e){return e.title||"Untitled thread"}function tg(e){let{thread:t,action:n,onDeleted:a}=e,r={thread_id:t.id},l=(e,t)=>e.PATCH("/threads/{thread_id}",{params:{path:r},body:t}),o=async e=>{let n=await tr("Rename thread","Rename",t.title);n&&await l(e,{title:n})},i=async e=>{let n=`Delete "${tb(t)}" with its runs, files and recordings? A run under way is stopped. This cannot be undone.`;await ta("Delete thread",n)&&(await e.DELETE("/threads/{thread_id}",{params:{path:r,query:{stop:!0}}}),a?.())};return(N()).createElement(N().Fragment,null,(N()).createElement(et,{icon:X.editIcon,label:"Rename",onClick:()=>n.run(o)}),(N()).createElement(et,{icon:t.archived?X.undoIcon:ec,label:t.archived?"Restore":"Archive",onClick:()=>n.run(e=>l(e,{archived:!t.archived}))}),(N()).createElement(et,{icon:X.deleteIcon,label:"Delete",onClick:()=>n.run(i)}))}function tE({project:e}){let{navigation:t}=eS(),[n,a]=(0,$.useState)(""),[r,l]=(0,$.useState)(!1),o={query:e_(n.trim(),40),archived:r,project:e},i=tf((e,t)=>e.GET("/threads",{params:{query:{...o,...t}}}),o),s=eI(i.reload),c=th((i.data??[]).flatMap(e=>e.threads));return(N()).createElement(eG,{title:"Threads",actions:(N()).createElement(er,{label:"Archived",checked:r,onChange:l})},(N()).createElement(X.InputGroup,{className:"dfs-search",type:"text",role:"searchbox",rightIcon:X.searchIcon,placeholder:"Search titles and questions","aria-label":"Search threads",value:n,onChange:e=>a(e.target.value)}),(N()).createElement(eP,{of:i}),(N()).createElement(eD,{of:s}),i.data&&!c.length&&(N()).createElement(eO,null,o.query?"No thread matches.":r?"Nothing is archived.":"No threads yet. Each notebook that asks a question gets one."),(N()).createElement(eK,{label:"Threads"},c.map(e=>(N()).createElement(eW,{key:e.id,title:tb(e),detail:z(O(e.updated),M(e.turns,"turn"),B(e.notebook)),tools:(N()).createElement(tg,{thread:e,action:s}),onOpen:()=>t.open("thread",e.id)}))),i.more)}function tw({project:e,reload:t}){let[n,a]=(0,$.useState)(e.instructions),r=eI(t),l={path:{project:e.id}};return(N()).createElement(eo,{label:"Instructions",onSubmit:()=>r.run(e=>e.PATCH("/projects/{project}",{params:l,body:{instructions:n}}))},(N()).createElement(el,{label:"Standing instructions",placeholder:"Sent with every question in this project",rows:3,value:n,onChange:a}),n.trim()!==e.instructions&&(N()).createElement(ei,null,(N()).createElement(ee,{primary:!0,type:"submit",disabled:!!r.busy},"Save"),(N()).createElement(ee,{onClick:()=>a(e.instructions)},"Cancel")),(N()).createElement(eD,{of:r}))}function tv({project:e,reload:t}){let n=eI(t),a={project:e.id},r=(N()).createElement(en,{icon:X.fileUploadIcon,label:"Add documents",multiple:!0,disabled:!!n.busy,onPick:t=>n.run(async n=>{for(let r of t){let t=e.documents.some(({name:e})=>e===r.name),l=`The shelf already has "${r.name}". Replace it?`;if(t&&!await ta("Replace document",l,"Replace"))continue;let o={path:a,query:{filename:r.name}};await n.POST("/projects/{project}/documents",{params:o,...await U(n,r)})}},"Reading…")});return(N()).createElement(eG,{title:"Shelf",actions:r},(N()).createElement(eD,{of:n}),!e.documents.length&&(N()).createElement(eO,null,"Add PDF, Word, PowerPoint, HTML or text documents. Runs in this project can search and cite them."),(N()).createElement(eK,{label:"Documents"},e.documents.map(({name:e,title:t,note:r,size:l})=>(N()).createElement(eW,{key:e,icon:X.fileIcon,title:e,detail:z(D(l),t!==e&&t,r),tools:(N()).createElement(et,{icon:X.deleteIcon,label:"Remove",onClick:()=>n.run(async t=>{await ta("Remove document",`Take "${e}" off the shelf?`,"Remove")&&await t.DELETE("/projects/{project}/documents/{name}",{params:{path:{...a,name:e}}})})})}))))}function ty({project:e,reload:t,current:n}){let a=eS(),r=eC(),l=eI(t),o=t=>t.POST("/projects/{project}/members",{params:{path:{project:e.id}}});return(N()).createElement(eG,{title:"Notebooks"},(N()).createElement(eD,{of:l}),e.folder?(N()).createElement(eO,null,`Those in \`${"."===e.folder?"/":e.folder}\`, unless they are put in another project.`):!e.members.length&&(N()).createElement(eO,null,"None yet. Open a notebook to add it."),(N()).createElement(eK,{label:"Notebooks"},e.members.map(e=>(N()).createElement(eW,{key:e,icon:e.endsWith(".ipynb")?X.notebookIcon:X.folderIcon,title:e,onOpen:e.endsWith(".ipynb")?()=>l.run(()=>tp(a,e)):void 0,tools:tm(e)&&(N()).createElement(et,{icon:X.closeIcon,label:"Take out of the project",onClick:()=>l.run(()=>{let t;return t={[e.endsWith(".ipynb")?"notebook":"folder"]:e},H(a.app.serviceManager.serverSettings,t).DELETE("/projects/membership")})})}))),r&&!n&&(N()).createElement("div",{className:"dfs-block"},(N()).createElement(ee,{onClick:()=>l.run(o)},"Add ",B(r))))}function tx({html:e}){let{typesetter:t}=eS(),n=(0,$.useRef)(null);return(0,$.useEffect)(()=>{if(n.current){for(let t of(n.current.innerHTML=e,n.current.querySelectorAll("a")))/^https?:/i.test(t.getAttribute("href")??"")||t.removeAttribute("href"),t.target="_blank",t.rel="noopener noreferrer";/\\[([]/.test(e)&&t?.typeset(n.current)}},[e,t]),(N()).createElement("div",{ref:n,className:"dfs-answer jp-RenderedHTMLCommon"})}function tk({run:e}){let t=e.timeline.reduce((e,t)=>Math.max(e,t.ended??t.started),e.started),n=e.ended??("killed"===e.status?t:Math.max(t,Date.now()/1e3)),a=t=>`${100*t/(n-e.started||1)}%`;return(N()).createElement("ol",{className:"dfs-timeline"},e.timeline.map(t=>{let r=(t.ended??n)-t.started,l=e.lanes.find(({id:e})=>e===t.agent);return(N()).createElement("li",{key:`${t.agent} ${t.kind} ${t.started} ${t.label}`},(N()).createElement("details",null,(N()).createElement("summary",{title:z(l?.label,t.name,t.label)},(N()).createElement(eq,{status:t.status}),(N()).createElement("span",{className:"dfs-clipped"},(N()).createElement("b",null,"model"===t.kind?"model":t.name)," ",t.label),(N()).createElement("small",null,r<10?`${r.toFixed(1)} s`:P(r)),(N()).createElement("span",{className:"dfs-bar","data-kind":t.kind},(N()).createElement("span",{style:{marginLeft:a(t.started-e.started),width:a(r)}}))),(N()).createElement("small",null,z(l?.label??"Lead agent",t.name)),t.input&&(N()).createElement("pre",null,t.input),t.output&&(N()).createElement("pre",{className:"dfs-output"},t.output)))}))}let tj=[{value:"ipynb",label:"Notebook"},{value:"html",label:"Web page"},{value:"md",label:"Markdown"}];function tS({run:e}){let t=eS(),n=eI(),[a,r]=(0,$.useState)("ipynb"),[l,o]=(0,$.useState)(null),i={path:{run_id:e.id}},s=async e=>{o(null);let n=await W(e.POST("/runs/{run_id}/export",{params:i,body:{format:a}}));o(n),tm(n.path)&&await tp(t,n.path)},c=async e=>{let{cells:n}=await W(e.POST("/runs/{run_id}/code",{params:i}));if(!n.length)throw Error("This run ran no code.");eE(await eb(t),n)},d=l?.verified?"verified by running it again.":"not verified.";return(N()).createElement(N().Fragment,null,(N()).createElement(ei,null,(N()).createElement(ee,{primary:!0,disabled:!!n.busy,onClick:()=>n.run(s,"Writing the report and checking it…")},"Export report"),(N()).createElement(X.HTMLSelect,{"aria-label":"Report format",value:a,options:[...tj],onChange:e=>r(e.target.value)}),(N()).createElement(ee,{disabled:!!n.busy,onClick:()=>n.run(c,"Collecting the code…")},"Insert code")),(N()).createElement(eD,{of:n}),l&&(N()).createElement(eM,{level:l.verified?"success":"warning"},[`Wrote \`${l.path}\`, ${d}`,...l.differences].join("\n")))}function tC({run:e}){let t=G(eS().app.serviceManager.serverSettings);return(N()).createElement(N().Fragment,null,e.files.length>0&&(N()).createElement(eG,{title:"Files"},(N()).createElement(eK,{label:"Files"},e.files.map(n=>(N()).createElement(eW,{key:n.path,icon:X.fileIcon,title:n.name,detail:D(n.size),href:(({path:n,run_id:a})=>`${t}/${o.URLExt.encodeParts(`threads/${e.thread_id}/artifacts/${n}`)}?run_id=${a}`)(n)})))),e.sources.length>0&&(N()).createElement(eG,{title:"Sources"},(N()).createElement(eK,{label:"Sources"},e.sources.map(({title:e,url:t,link:n})=>(N()).createElement(eW,{key:t,icon:n?X.linkIcon:X.fileIcon,title:e||t,detail:t,href:n})))))}function tT(e){let t=(A(eS().feed.list)?.runs??[]).filter(t=>!e||t.thread_id===e),n=tf((t,n)=>t.GET("/runs",{params:{query:{...n,thread_id:e}}}),e,t.map(e=>e.id).sort());return{pages:n,runs:th([...t,...(n.data??[]).flatMap(e=>e.runs)])}}let t$=[["* * *","Every day"],["* * 1-5","Every weekday"],["* * 1","Every Monday"],["1 * *","On the 1st of each month"],["once","Once"],["cron","On a cron expression"]];function tN(){return{repeat:"* * 1",time:"09:00",at:"",cron:"0 9 * * 1",timezone:Intl.DateTimeFormat().resolvedOptions().timeZone}}function tI({repeat:e,time:t,at:n,cron:a,timezone:r}){if("once"===e)return n?{at:n,timezone:r}:null;if("cron"===e)return a.trim()?{cron:a.trim(),timezone:r}:null;let[l,o]=t.split(":").map(Number);return t?{cron:`${o} ${l} ${e}`,timezone:r}:null}function tA({timing:e}){let t=tI(e_(e,400)),{data:n,error:a}=eN(async e=>t?e.GET("/schedules/preview",{params:{query:t}}):{data:void 0},t);return a?(N()).createElement(eM,{level:"warning"},a):n&&(N()).createElement("div",{className:"dfs-preview",role:"status"},n.when,(N()).createElement("ol",{"aria-label":"Next times"},n.times.map(e=>(N()).createElement("li",{key:e},R(e,n.timezone)))))}function t_({timing:e,onChange:t}){let n=n=>({value:e[n],onChange:a=>t({...e,[n]:a})}),a=[...new Set([tN().timezone,"UTC",...Intl.supportedValuesOf("timeZone")])];return(N()).createElement(N().Fragment,null,(N()).createElement(el,{label:"Repeat",options:t$,...n("repeat")}),"once"===e.repeat?(N()).createElement(el,{label:"Date and time",type:"datetime-local",required:!0,...n("at")}):"cron"===e.repeat?(N()).createElement(el,{label:"Cron expression",hint:"Minute, hour, day, month, weekday",required:!0,...n("cron")}):(N()).createElement(el,{label:"Time of day",type:"time",required:!0,...n("time")}),(N()).createElement(el,{label:"Time zone",options:a.map(e=>[e,e]),...n("timezone")}),(N()).createElement(tA,{timing:e}))}function tF({status:e,next:t,timezone:n}){return"active"===e&&t?`Next ${R(t,n)}`:eL(e)}function tM({schedule:e,action:t}){if("finished"===e.status)return null;let n={path:{schedule:e.id}};return(N()).createElement(ea,{label:`Keep ${e.name} active`,checked:"active"===e.status,onChange:e=>t.run(t=>t.POST(e?"/schedules/{schedule}/resume":"/schedules/{schedule}/pause",{params:n}))})}let tD={schedule:"","catch-up":"caught up",manual:"started by hand"};function tP({firing:e,timezone:t}){let n=eS(),a=eI(),{status:r,report:l,verified:o,run_ids:i,thread_id:s}=e;return(N()).createElement(eW,{lead:(N()).createElement(eq,{status:r}),title:R(e.due,t),detail:z(eL(r),null!==o&&(o?"verified":"not verified"),tD[e.cause],L(e.tokens,e.cost)),onOpen:i.length?()=>i.length>1&&s?n.navigation.open("thread",s):n.navigation.open("run",i[0]):void 0,actions:l&&(N()).createElement(et,{icon:X.notebookIcon,label:"Open report",onClick:()=>a.run(()=>tp(n,l))})},(N()).createElement(eM,null,e.error),(N()).createElement(eM,{level:"info"},e.notes.join("\n")),(N()).createElement(eD,{of:a}))}function tO({schedule:e}){let t={When:z(e.when,!e.when.includes(e.timezone)&&e.timezone),Status:tF(e),Notebook:e.notebook,Files:e.files.join(", "),Model:e.model,Budget:e.budget,Options:z(e.continuing&&"continues one thread",e.reuse_code&&"reuses its code",e.web&&"uses the web",e.network&&"code has the network"),"Sent to":e.deliver,Reports:e.reports};return(N()).createElement("dl",{className:"dfs-facts"},Object.entries(t).map(([e,t])=>t&&(N()).createElement(N().Fragment,{key:e},(N()).createElement("dt",null,e),(N()).createElement("dd",null,t))))}function tR(){let{navigation:e}=eS(),t=eC(),n=eN(e=>e.GET("/projects")),a=eI(),r=async t=>{let n=await tr("New project","Create");n&&e.open("project",(await W(t.POST("/projects",{body:{name:n}}))).id)},l=(N()).createElement(et,{icon:X.addIcon,label:"New project",onClick:()=>a.run(r)});return(N()).createElement(eG,{title:"Projects",actions:l},(N()).createElement(eP,{of:n}),(N()).createElement(eD,{of:a}),(N()).createElement(eK,{label:"Projects"},n.data?.projects.map(({id:a,name:r,folder:l,documents:o})=>(N()).createElement(eW,{key:a,icon:l?X.folderIcon:X.folderFavoriteIcon,title:r,detail:z(t&&a===n.data?.current&&"This notebook",M(o.length,"document")),onOpen:()=>e.open("project",a)}))))}let tL={Ask:function(){let e=eC(),t=eN(e=>e.GET("/setup")),n=(A(eS().feed.list)?.runs??[]).filter(t=>e&&t.notebook===e).slice(0,5),a=t.data?.default===null&&!t.data.unapproved;return(N()).createElement(N().Fragment,null,t.error&&(N()).createElement(eP,{of:t}),(N()).createElement(eB,{setup:t}),a&&(N()).createElement(N().Fragment,null,(N()).createElement(eO,{title:"Set up a model"},"DeerFlow works with any OpenAI-compatible endpoint, or with a small model on this machine."),(N()).createElement(ez,{onSaved:t.reload})),(N()).createElement("div",{hidden:a},!t.data?.unapproved&&(N()).createElement(eM,{level:"warning"},t.data?.problem),(N()).createElement(te,{defaultModel:t.data?.default}),n.length>0?(N()).createElement(eG,{title:"In this notebook"},(N()).createElement(e0,{runs:n})):(N()).createElement(eO,{title:"Answers you can check"},"Each question becomes a `%%deerflow` cell, so the notebook stays the record. Drop files on the box to attach them, and press Shift+Enter to send.")))},Runs:function(){let e=A(eS().feed.problem),{pages:t,runs:n}=tT(),a={Active:n.filter(eV),Finished:n.filter(e=>!eV(e))};return(N()).createElement(N().Fragment,null,e?(N()).createElement(eM,null,`${e} Trying again…`):!n.length&&(N()).createElement(eP,{of:t}),t.data&&!n.length&&(N()).createElement(eO,{title:"No runs yet"},"Runs from every notebook, the terminal and schedules show here, and you can stop or answer them."),Object.entries(a).map(([e,t])=>t.length>0&&(N()).createElement(eG,{key:e,title:e},(N()).createElement(e0,{runs:t}))),t.more)},Threads:function(){return(N()).createElement(N().Fragment,null,(N()).createElement(tR,null),(N()).createElement(tE,null))},Schedules:function(){let{navigation:e}=eS(),t=eN(e=>e.GET("/schedules"),eA(5e3)),n=eI(t.reload),a=t.data?.schedules,r=(N()).createElement(et,{icon:X.addIcon,label:"New schedule",onClick:()=>e.open("new-schedule")});return(N()).createElement(eG,{title:"Schedules",actions:r},(N()).createElement(eP,{of:t}),(N()).createElement(eD,{of:n}),a?.some(({status:e})=>"active"===e)&&!t.data?.scheduler_running&&(N()).createElement(eM,{level:"warning"},"No scheduler is running, so nothing will start. `deerflow-nb serve` runs one."),a?.length===0&&(N()).createElement(eO,{title:"No schedules yet"},"Use the + above to ask a question or run a notebook at set times. Each run leaves a dated report."),(N()).createElement(eK,{label:"Schedules"},a?.map(t=>(N()).createElement(eW,{key:t.id,lead:(N()).createElement(eq,{status:t.last?.status??"not run yet"}),title:t.name,detail:z(tF(t),t.paused_because),actions:(N()).createElement(tM,{schedule:t,action:n}),onOpen:()=>e.open("schedule",t.id)}))))},Capabilities:function(){return(N()).createElement(N().Fragment,null,(N()).createElement(tu,null),(N()).createElement(tn,null),(N()).createElement(ts,null),(N()).createElement(td,null))}},tq={run:function({id:e}){let t=eS(),n=A(t.feed.list)?.runs.find(t=>t.id===e),a=eN(t=>t.GET("/runs/{run_id}",{params:{path:{run_id:e}}}),[n?.events,n?.status]),r=a.data&&{...a.data,...n},l=eZ(r);eA(1e3,!!r&&eV(r));let o=r&&tm(r.notebook)&&(N()).createElement(et,{icon:X.notebookIcon,label:`Show in ${B(r.notebook)}`,onClick:()=>l.action.run(()=>(async function(e,t,n){let a=e.notebooks.find(e=>e.context.path===t)??await tp(e,t);if(!a)return;e.app.shell.activateById(a.id),await a.revealed;let r=a.content.widgets.findIndex(e=>e.model.id===n);r<0||(a.content.activeCellIndex=r,await a.content.scrollToItem(r).catch(()=>void 0))})(t,r.notebook,r.cell))}),i=r&&[r.answer_html,...r.outputs_html].join("");return(N()).createElement(N().Fragment,null,(N()).createElement(eH,{title:"Run",actions:(N()).createElement(N().Fragment,null,o,l.button)}),(N()).createElement(eP,{of:a}),(N()).createElement(eD,{of:l.action}),r&&(N()).createElement(N().Fragment,null,(N()).createElement("div",{className:"dfs-block"},(N()).createElement("p",{className:"dfs-asked"},(N()).createElement(eF,null,r.prompt)),(N()).createElement("small",null,(N()).createElement(eq,{status:r.status})," ",z(eL(r.status),"killed"!==r.status&&eY(r),r.model,q(r.usage))),(N()).createElement(eM,null,r.error),[...new Map(r.notes.map(e=>[e.text,e.level]))].map(([e,t])=>(N()).createElement(eM,{key:e,level:t},e)),(N()).createElement(eQ,{run:r}),("completed"===r.status||"limit"===r.status)&&(N()).createElement(tS,{run:r})),i&&(N()).createElement(eG,{title:"Answer"},(N()).createElement(tx,{html:i})),(N()).createElement(tC,{run:r}),r.timeline.length>0&&(N()).createElement(eG,{title:"Timeline"},(N()).createElement(tk,{run:r}))))},thread:function({id:e}){let t=eS(),n=eN(t=>t.GET("/threads/{thread_id}",{params:{path:{thread_id:e}}})),a=eI(n.reload),{pages:r,runs:l}=tT(e),o=n.data;return(N()).createElement(N().Fragment,null,(N()).createElement(eH,{title:"Thread",actions:o&&(N()).createElement(tg,{thread:o,action:a,onDeleted:t.navigation.back})}),(N()).createElement(eP,{of:n}),(N()).createElement(eD,{of:a}),o&&(N()).createElement(N().Fragment,null,(N()).createElement("div",{className:"dfs-block"},(N()).createElement("p",{className:"dfs-asked"},tb(o)),(N()).createElement("small",null,z(o.archived&&"Archived",`Started ${O(o.created)}`)),o.goal&&(N()).createElement("p",null,"Goal: ",o.goal)),tm(o.notebook)&&(N()).createElement(eK,{label:"Notebook"},(N()).createElement(eW,{icon:X.notebookIcon,title:B(o.notebook),onOpen:()=>a.run(()=>tp(t,o.notebook))})),(N()).createElement(eG,{title:"Runs"},(N()).createElement(eP,{of:r}),r.data&&!l.length&&(N()).createElement(eO,null,"This thread has no runs."),(N()).createElement(e0,{runs:l}),r.more)))},project:function({id:e}){let{navigation:t}=eS(),n=eN(e=>e.GET("/projects")),a=eI(n.reload),r=n.data?.projects.find(t=>t.id===e),l={path:{project:e}},o=async e=>{let t=await tr("Rename project","Rename",r?.name);t&&await e.PATCH("/projects/{project}",{params:l,body:{name:t}})},i=async e=>{let n=`Delete the instructions and shelf of "${r?.name}"? Its notebooks and threads stay.`;await ta("Delete project",n)&&(await e.DELETE("/projects/{project}",{params:l}),t.back())},s=r&&(N()).createElement(N().Fragment,null,(N()).createElement(et,{icon:X.editIcon,label:"Rename project",onClick:()=>a.run(o)}),(N()).createElement(et,{icon:X.deleteIcon,label:"Delete project",onClick:()=>a.run(i)}));return(N()).createElement(N().Fragment,null,(N()).createElement(eH,{title:r?.name??"Project",actions:s}),(N()).createElement(eP,{of:n}),(N()).createElement(eD,{of:a}),n.data&&!r&&(N()).createElement(eO,null,"Open a notebook of this project to see it."),r&&(N()).createElement(N().Fragment,null,(N()).createElement(tw,{key:r.instructions,project:r,reload:n.reload}),(N()).createElement(tv,{project:r,reload:n.reload}),(N()).createElement(ty,{project:r,reload:n.reload,current:n.data?.current===e}),(N()).createElement(tE,{key:r.members.join(),project:e})))},skill:function({id:e}){let t=eN(t=>t.GET("/skills/{name}",{params:{path:{name:e}}})),n=eI(t.reload),a=t.data;return(N()).createElement(N().Fragment,null,(N()).createElement(eH,{title:e,actions:a&&(N()).createElement(tt,{skill:a,action:n})}),(N()).createElement(eP,{of:t}),(N()).createElement(eD,{of:n}),a&&(N()).createElement(N().Fragment,null,(N()).createElement("div",{className:"dfs-block"},(N()).createElement("p",null,a.description),(N()).createElement("small",null,"Begin a question with ",(N()).createElement("code",null,"/",a.name)," to use it.")),(N()).createElement(eG,{title:"Instructions"},(N()).createElement("pre",{className:"dfs-document"},a.text)),a.files.length>0&&(N()).createElement(eG,{title:"Files"},(N()).createElement(eK,{label:"Files"},a.files.map(e=>(N()).createElement(eW,{key:e,title:e}))))))},schedule:function({id:e}){let{navigation:t}=eS(),n={path:{schedule:e}},a=eN(e=>e.GET("/schedules/{schedule}",{params:n}),eA(2e3)),r=a.data,l=eN(e=>e.GET("/schedules/{schedule}/history",{params:n}),r?.last),o=eI(a.reload),i=async e=>{let a=`Delete "${r?.name}"? A run under way is stopped. Its reports and threads are kept.`;await ta("Delete schedule",a)&&(await e.DELETE("/schedules/{schedule}",{params:n}),t.back())},s=e=>e.POST("/schedules/{schedule}/run",{params:n}).then(l.reload),c=r&&(N()).createElement(N().Fragment,null,(N()).createElement(et,{icon:X.deleteIcon,label:"Delete schedule",onClick:()=>o.run(i)}),(N()).createElement(tM,{schedule:r,action:o}));return(N()).createElement(N().Fragment,null,(N()).createElement(eH,{title:r?.name??"Schedule",actions:c}),(N()).createElement(eP,{of:a}),r&&(N()).createElement(N().Fragment,null,(N()).createElement("div",{className:"dfs-block"},r.prompt&&(N()).createElement("p",{className:"dfs-asked"},(N()).createElement(eF,null,r.prompt)),(N()).createElement(tO,{schedule:r}),(N()).createElement(eM,{level:"warning"},r.paused_because),(N()).createElement(ei,null,(N()).createElement(ee,{disabled:!!o.busy,onClick:()=>o.run(s)},"Run now")),(N()).createElement(eD,{of:o})),(N()).createElement(eG,{title:"History"},(N()).createElement(eP,{of:l}),l.data?.firings.length===0&&(N()).createElement(eO,null,"It has not run yet."),(N()).createElement(eK,{label:"History"},l.data?.firings.map(e=>(N()).createElement(tP,{key:e.id,firing:e,timezone:r.timezone}))))))},"new-schedule":function(){let{navigation:e,notebooks:t}=eS(),n=eC(),[a,r]=(0,$.useState)({what:"prompt",name:"",prompt:"",files:"",budget:"",deliver:""}),[l,i]=(0,$.useState)({continuing:!1,reuse_code:!1,web:!1}),[s,c]=(0,$.useState)(tN),d=eI(),u=e=>({value:a[e],onChange:t=>r({...a,[e]:t})}),m=e=>({checked:l[e],onChange:t=>i({...l,[e]:t})}),p=!!n&&"notebook"===a.what,f=async r=>{let i=a.name.trim(),{schedules:c}=await W(r.GET("/schedules")),d=`There is a schedule called "${i}". If it is in this folder, it will be replaced.`;if(c.some(e=>e.name===i)&&!await ta("Same name",d,"Continue"))return;p&&await t.currentWidget?.context.save();let u=a.files.split("\n").flatMap(e=>e.trim()||[]).map(e=>o.PathExt.join(o.PathExt.dirname(n),e)),m={...p?{notebook:n}:{prompt:a.prompt,files:u,continuing:l.continuing},...tI(s),name:i,reuse_code:l.reuse_code,web:l.web||null,budget:a.budget.trim()||null,deliver:a.deliver.trim()||null},{id:f}=await W(r.POST("/schedules",{body:m}));e.back(),e.open("schedule",f)},h=[["prompt","A question"],["notebook",B(n)]];return(N()).createElement(N().Fragment,null,(N()).createElement(eH,{title:"New schedule"}),(N()).createElement(eo,{label:"New schedule",onSubmit:()=>d.run(f)},(N()).createElement(el,{label:"Name",required:!0,...u("name")}),n&&(N()).createElement(el,{label:"What to run",options:h,...u("what")}),!p&&(N()).createElement(N().Fragment,null,(N()).createElement(el,{label:"Question",rows:3,required:!0,...u("prompt")}),(N()).createElement(el,{label:"Files",rows:1,placeholder:"data/sales.csv",hint:"Optional. One a line, from the notebook's folder.",...u("files")})),(N()).createElement(t_,{timing:s,onChange:c}),(N()).createElement(el,{label:"Budget for each run",placeholder:"0.50usd, 50000tokens or 5min",...u("budget")}),(N()).createElement(el,{label:"Send to a chat",placeholder:"slack:C0123456789",hint:"Optional.",...u("deliver")}),(N()).createElement(er,{label:"Reuse the code, with no model",...m("reuse_code")}),!p&&(N()).createElement(er,{label:"Continue one thread",...m("continuing")}),(N()).createElement(er,{label:"Use the web without asking",...m("web")}),(N()).createElement(ei,null,(N()).createElement(ee,{primary:!0,type:"submit",disabled:!!d.busy},"Create"),(N()).createElement(ee,{onClick:e.back},"Cancel")),(N()).createElement(eD,{of:d})))}};function tz(){let{navigation:e,feed:t}=eS(),n=A(e.view),a=A(t.list)?.runs.some(e=>"waiting"===e.status);return(N()).createElement("div",{className:"dfs-tabs",role:"tablist","aria-label":"DeerFlow views",onKeyDown:t=>{let a=V.indexOf(n),r={ArrowLeft:a-1,ArrowRight:(a+1)%V.length,Home:0,End:-1}[t.key],l=void 0===r?void 0:V.at(r);l&&(t.preventDefault(),e.show(l),document.getElementById(`dfs-tab-${l}`)?.focus())}},V.map(t=>(N()).createElement("button",{key:t,id:`dfs-tab-${t}`,type:"button",role:"tab","aria-selected":t===n,"aria-controls":"dfs-body",tabIndex:t===n?0:-1,"data-waiting":"Runs"===t&&a,onClick:()=>e.show(t)},t)))}function tB({top:e,opened:t,children:n}){let a=A(eS().visible)&&e,r=(0,$.useRef)(null),l=(0,$.useRef)(null);return(0,$.useEffect)(()=>{t&&r.current?.querySelector("button")?.focus()},[t]),(0,$.useEffect)(()=>{e&&document.activeElement===document.body&&l.current?.focus({preventScroll:!0})},[e]),(N()).createElement("div",{ref:r,className:"dfs-page",hidden:!e,onFocusCapture:e=>{l.current=e.target}},(N()).createElement(e$.Provider,{value:a},n))}function tG(){let{navigation:e}=eS(),t=A(e.view),n=A(e.pages);return(N()).createElement(N().Fragment,null,(N()).createElement(tz,null),(N()).createElement("div",{id:"dfs-body",role:"tabpanel","aria-labelledby":`dfs-tab-${t}`},V.map(e=>(N()).createElement(tB,{key:e,top:e===t&&!n.length},(N()).createElement(tL[e]))),n.map(e=>(N()).createElement(tB,{key:`${e.kind} ${e.id}`,top:e===n.at(-1),opened:!0},(N()).createElement(tq[e.kind],{id:e.id})))))}class tH extends l.ReactWidget{host;constructor(e){super(),this.host=e,this.id="deerflow-sidebar",this.addClass("dfs"),this.node.setAttribute("role","region"),this.node.setAttribute("aria-label","DeerFlow"),this.title.icon=es,this.markTab(),e.feed.list.watch(()=>this.markTab())}markTab(){let e=this.host.feed.list.get()?.runs.filter(e=>"waiting"===e.status).length;this.title.caption=e?`DeerFlow: ${M(e,"run")} waiting for you`:"DeerFlow",this.title.className=e?"dfs-tab-waiting":""}onAfterShow(){this.host.visible.set(!0)}onAfterHide(){this.host.visible.set(!1)}onActivateRequest(){requestAnimationFrame(()=>{let e=this.node.querySelector(".dfs-page:not([hidden]) .dfs-composer textarea")??this.node.querySelector('[role=tab][tabindex="0"]');e?.focus()})}render(){return(N()).createElement(ej.Provider,{value:this.host},(N()).createElement(tG,null))}}let tW={id:"deerflow-nb:sidebar",description:"Ask DeerFlow about a notebook, and manage its runs, threads, schedules and capabilities.",autoStart:!0,requires:[i.INotebookTracker],optional:[l.ICommandPalette,r.ILayoutRestorer,s.ILatexTypesetter],activate:function(e,t,n,a,r){if(!["","notebooks"].includes(o.PageConfig.getOption("notebookPage")))return;let[i,s]=[new I(!1),new I("")],c=new J(e.serviceManager.serverSettings,i),d={app:e,notebooks:t,typesetter:r,notebookPath:s,visible:i,feed:c,navigation:new Z},u=()=>s.set(t.currentWidget?.context.path??"");t.currentChanged.connect(u),t.widgetAdded.connect((e,t)=>{t.context.pathChanged.connect(u),t.context.ready.then(()=>{let e,n;e=new WeakSet,n=()=>{for(let n of t.content.widgets)!(n instanceof Q.CodeCell)||e.has(n)||(e.add(n),n.ready.then(()=>n.isDisposed||function(e,t){let n=null,a=()=>{if(!t.isDisposed&&!!ey(t)!=!!n){if(n){n.dispose(),n=null;return}(n=l.ReactWidget.create((N()).createElement(ee,{onClick:n=>n.detail>1||ex(e,t)},(N()).createElement(es.react,{tag:"span",elementPosition:"center",width:"14px"}),"Fix with DeerFlow"))).addClass("dfs-fix"),t.layout.addWidget(n)}};t.model.outputs.changed.connect(a,t),t.model.mimeTypeChanged.connect(a,t),a()}(t,n)))},t.model?.cells.changed.connect(()=>queueMicrotask(()=>t.isDisposed||n()),t),n()})});let m=new tH(d);e.shell.add(m,"left",{rank:450,type:"DeerFlow"}),a?.add(m,m.id),function(e,t,n){let{app:a,notebooks:r,navigation:l}=e,o=(e,t)=>{a.commands.addCommand(`deerflow:${e}`,t),n?.addItem({command:`deerflow:${e}`,category:"DeerFlow"})},i=e=>{l.show(e),t.isVisible||a.shell.activateById(t.id),t.activate()};for(let e of V)o(e.toLowerCase(),{label:ek[e],execute:()=>i(e)});o("new-schedule",{label:"New DeerFlow Schedule",execute:()=>{i("Schedules"),l.open("new-schedule")}});let s=()=>!!ey(r.activeCell);o("fix",{label:"Fix with DeerFlow",isEnabled:s,isVisible:s,execute:()=>{let{currentWidget:e,activeCell:t}=r;return e&&t&&s()&&ex(e,t)}}),a.contextMenu.addItem({command:"deerflow:fix",selector:".jp-Notebook .jp-CodeCell",rank:0}),a.commands.addKeyBinding({command:"deerflow:ask",keys:["Alt Shift D"],selector:"body"})}(d,m,n),e.restored.then(()=>i.get()||c.restart())}}}}]);