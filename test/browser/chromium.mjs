import { chromium } from 'playwright-core';
import { findBrowser } from './find-browser.mjs';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/** Starts the browser that CHROMIUM names, or else one on the PATH. */
export function launchChromium() {
  const executablePath = findBrowser('CHROMIUM', NAMES);
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}
