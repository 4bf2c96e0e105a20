import React, { useEffect, useRef } from 'react';
import { useHost } from '../host';

/** The only place where the sidebar shows HTML. It must be HTML that the server has sanitised. */
export function Sanitised({ html }: { html: string }) {
  const { typesetter } = useHost();
  const node = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!node.current) return;
    node.current.innerHTML = html;
    for (const link of node.current.querySelectorAll('a')) {
      // Any other link points into the cell's own card, or would take the page away from Jupyter.
      if (!/^https?:/i.test(link.getAttribute('href') ?? '')) link.removeAttribute('href');
      link.target = '_blank';
      link.rel = 'noopener noreferrer';
    }
    if (/\\[([]/.test(html)) typesetter?.typeset(node.current);
  }, [html, typesetter]);
  return <div ref={node} className="dfs-answer jp-RenderedHTMLCommon" />;
}
